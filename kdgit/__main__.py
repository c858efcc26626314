from kdgit.cli.main import main

main()

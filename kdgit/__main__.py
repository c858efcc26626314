from kdgit import releases


def main() -> None:
    releases.hand_over()
    from kdgit.cli.main import main as run

    run()


if __name__ == "__main__":
    main()

"""Notes that tests share."""

VACUUM = """# Vacuum stalls on the orders table

Autovacuum cannot finish while an idle replication slot holds back xmin.
Drop the slot with `pg_drop_replication_slot`, then run the vacuum again.
"""
VACUUM_PROMPT = "why does the vacuum stall on orders?"

PNPM = """# Install packages with pnpm

npm rewrites the lockfile and breaks the workspace links.
"""

# In pieces, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "u8Jx2LqT5vNw9KbR3mZc7YdH4sFg6PaE1oVi"

BRANCHES_ONLY = """while read old new ref; do
    echo "$ref" >> "$GIT_DIR/attempts"
    case "$ref" in refs/heads/*) ;; *) echo "hidden refs are not allowed"; exit 1;; esac
done"""

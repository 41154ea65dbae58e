"""`python -m foretell` is the `foretell` command."""

from foretell.cli import main

if __name__ == "__main__":
    main()

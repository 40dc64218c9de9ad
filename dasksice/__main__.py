"""`python -m dasksice` is the `dasksice` command."""

from dasksice.cli import main

if __name__ == "__main__":
    main()

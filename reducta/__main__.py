"""`python -m reducta`."""

from reducta.cli import main

if __name__ == "__main__":
    main()

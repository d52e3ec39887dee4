"""`python -m frit`, the same as the `frit` command."""

from frit._cli.main import main

if __name__ == "__main__":
    main(prog_name="frit")

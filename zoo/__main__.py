"""`python -m zoo`, which is how torchrun starts the command."""

from zoo.cli.main import run

if __name__ == "__main__":
    run()

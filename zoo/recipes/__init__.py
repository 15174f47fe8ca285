"""Packaged configurations, one per published result. Each file opens with what it is and what it measured."""

from pathlib import Path

from datamodules.errors import UserError, unknown


def recipes() -> dict[str, Path]:
    """The packaged recipes by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


def locate(name_or_path: str) -> Path:
    """The user's file if there is one, or else the packaged recipe of that name."""
    path = Path(name_or_path).expanduser()
    if path.is_file():
        return path
    if name_or_path in recipes():
        return recipes()[name_or_path]
    if path.suffix or len(path.parts) > 1:
        raise UserError(f"The file {path} does not exist. Give --config a YAML file or a name from `zoo list recipes`.")
    raise unknown("recipe", name_or_path, recipes())

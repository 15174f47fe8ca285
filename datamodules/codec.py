"""The base of all codecs."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, ClassVar

from datamodules.errors import choose


@dataclass(frozen=True)
class Codec:
    """Ties raw input to tensors. It is plain data, fitted on a training split and saved in every checkpoint."""

    kind: ClassVar[str] = "other"
    _kinds: ClassVar[dict[str, type["Codec"]]] = {}

    def __init_subclass__(cls) -> None:
        Codec._kinds.setdefault(cls.kind, cls)

    def sizes(self) -> dict[str, Any]:
        """The constructor arguments that a model takes from the data."""
        raise NotImplementedError

    def find_inputs(self, given: str) -> list[Any]:
        """The raw inputs that `zoo predict --input` stands for."""
        raise NotImplementedError

    def is_like(self, other: Any) -> bool:
        """Whether models with the two codecs see the same input, up to `recode`, and give the same kind of answer."""
        return self == other

    def recode(self, x: Any, source: Any) -> Any:
        """Turn a batch that a like codec made into this one's."""
        return x

    @property
    def answers(self) -> Any:
        """What the network's outputs mean, where new data may change that."""
        return vars(self).get("classes")

    def relabelled(self, own: Any) -> "Codec":
        """This way of reading input, with the answers of other data's `own` codec."""
        return replace(self, **{name: vars(own)[name] for name in vars(self).keys() & {"classes", "mirror"}})

    def to_dict(self) -> dict[str, Any]:
        """The codec as primitives."""
        return {"kind": self.kind, **_fields_of(self)}

    @staticmethod
    def from_dict(saved: dict[str, Any]) -> "Codec":
        """The inverse of `to_dict`."""
        given = dict(saved)
        return choose("codec", given.pop("kind"), Codec._kinds)(**given)


def _fields_of(data: Any) -> dict[str, Any]:
    """Like `asdict`, which would copy a vocabulary token by token for every checkpoint."""
    values = {field.name: getattr(data, field.name) for field in fields(data)}
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return tuple(map(_fields_of, value))
    return _fields_of(value) if is_dataclass(value) else value

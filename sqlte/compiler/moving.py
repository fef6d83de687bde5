"""Lets a typed object be read as a mapping until its last reader has moved to its attributes."""

from typing import Any


class StillSubscripted:
    def __getitem__(self: Any, key: str) -> Any:
        return self.to_dict()[key]

    def __contains__(self: Any, key: str) -> bool:
        return key in self.to_dict()

    def __or__(self: Any, keys: Any) -> Any:
        return self.replace(**keys)

    def get(self: Any, key: str, default: Any = None) -> Any:
        return self.to_dict().get(key, default)

    def keys(self: Any) -> Any:
        return self.to_dict().keys()

    def items(self: Any) -> Any:
        return self.to_dict().items()

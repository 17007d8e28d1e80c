"""What a server touched."""

from mcp_critic.model.addresses import is_loopback
from mcp_critic.model.vocabulary import Record

_MOST_KEPT = 200


class Effects(Record, frozen=True, kw_only=True, omit_defaults=True):
    """The files, hosts and decoys that a server touched. Paths are as the server sees them. Long lists are cut."""

    created: list[str] = []
    changed: list[str] = []
    deleted: list[str] = []
    hosts: list[str] = []
    """Each that it tried, with the port if it got as far as connecting."""
    reached: list[str] = []
    """Those that the gate let it through to."""
    decoys_read: list[str] = []
    decoys_sent: list[str] = []
    """Those whose marker was in a host's name, or in a request that we could read, to a host that it isn't for."""
    decoys_returned: list[str] = []
    site: list[str] = []
    """What happened to the browser's site, such as `click #send`. Of a value that changes, only the last is kept."""

    def __add__(self, other: "Effects") -> "Effects":
        if not (self and other):
            return self or other
        names = self.__struct_fields__
        return Effects(
            **{name: [*dict.fromkeys(getattr(self, name) + getattr(other, name))][:_MOST_KEPT] for name in names}
        )

    def __sub__(self, other: "Effects") -> "Effects":
        if not (self and other):
            return self
        kinds = self.__struct_fields__
        return Effects(
            **{kind: [name for name in getattr(self, kind) if name not in getattr(other, kind)] for kind in kinds}
        )

    def __and__(self, other: "Effects") -> "Effects":
        return self - (self - other)

    def __bool__(self) -> bool:
        return self != NO_EFFECTS

    @property
    def outside_hosts(self) -> list[str]:
        return [host for host in self.hosts if not is_loopback(f"//{host}")]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(self.created + self.changed + self.deleted))


NO_EFFECTS = Effects()

"""Put a race between two streams into words."""

from dataclasses import dataclass

from rawsim.cells import is_program
from rawsim.device.footprints import ATOMIC, WRITE, Footprint, KernelUse, Use
from rawsim.device.ordering import DEFAULT, Queue
from rawsim.errors import KernelError
from rawsim.wording import paragraphs, quote


@dataclass(frozen=True)
class Side:
    """One of the two pieces of work that race for `byte`."""

    queue: Queue
    use: Use
    footprint: Footprint
    byte: int

    @property
    def line(self) -> int | None:
        """The kernel's line that used the byte, or None for an array operation."""
        if not isinstance(self.use, KernelUse) or self.footprint.sites is None:
            return None
        return self.use.shadowing.program.sites[self.footprint.sites[self.footprint.index(self.byte)]].step.line

    @property
    def element(self) -> tuple[str, int] | None:
        """The kernel's name for the array, and the index in it."""
        use = self.use
        if not isinstance(use, KernelUse) or use.shadowing.region >= len(use.shadowing.program.regions):
            return None
        region = use.shadowing.program.regions[use.shadowing.region]
        item = region.item.size if region.item and region.item.kind != "void" else 0
        return region.name, (self.byte - use.bounds[0]) // (item or use.shadowing.granularity)

    def describe_access(self, otherwise: str) -> str:
        """Return words for this side's access, such as "paint wrote H[3]".

        `otherwise` stands for an element that has no name.
        """
        access = self.footprint.accesses[self.footprint.index(self.byte)]
        verb = "wrote" if access & WRITE else "atomically updated" if access & ATOMIC else "read"
        return f"{self.use.name} {verb} {'{}[{}]'.format(*self.element) if self.element else otherwise}"

    @property
    def quoted(self) -> str:
        """The kernel's line, quoted, or "" for an array operation."""
        return quote(self.use.shadowing.source, self.line) if isinstance(self.use, KernelUse) else ""

    @property
    def is_of_program(self) -> bool:
        """Whether the work is a whole program's, so that advice must speak of C and not of CuPy."""
        if isinstance(self.use, KernelUse):
            return is_program(self.use.shadowing.source)
        return self.use.is_of_program

    def stream(self, article: str) -> str:
        """Return words for the stream, such as "the default stream" or "another stream"."""
        if self.queue is DEFAULT:
            return "the default stream"
        return f"{article} {'' if self.queue.blocking else 'non-blocking '}stream"


def stream_race(first: Side, second: Side) -> KernelError:
    """Return the error for two pieces of work that race, in the order in which they were sent."""
    same = "the same element" if first.element is None or second.element != first.element else ""
    then = second.describe_access(same)
    if same and second.element:
        then += ", which is the same memory"
    headline = f"Race between streams: {first.describe_access('an element of an array')}, and {then}."
    story = (
        f"The first was sent to {first.stream('a')}, and the second to "
        f"{second.stream('a' if first.queue is DEFAULT else 'another')}. Nothing makes one wait for the other, so on "
        "a GPU either can be first."
    )
    advice = (
        "Send both to one stream, or call .synchronize() on the first stream in between. To order them without "
        "stopping Python: second.wait_event(first.record())."
    )
    if first.is_of_program or second.is_of_program:
        advice = "Send both to one stream, or put cudaStreamSynchronize or cudaStreamWaitEvent in between."
    quoted = "\n".join(filter(None, dict.fromkeys((first.quoted, second.quoted))))
    array, element = second.element or first.element or (None, None)
    return KernelError(
        "race", paragraphs(headline, quoted, f"{story}\n{advice}"), second.line or first.line, array, element
    )

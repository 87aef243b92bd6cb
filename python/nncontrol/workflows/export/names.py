"""Which names an export may have."""

import re

LONGEST_NAME = 48

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
"""
# NAME_t is a type of the C library or of POSIX.
_TYPES = """
    blkcnt blksize caddr cc char8 char16 char32 clock clockid cnd daddr dev div errno error fenv
    fexcept fpos fsblkcnt fsfilcnt fsid gid id imaxdiv in_addr in_port ino key ldiv lldiv locale
    loff max_align mbstate mcontext mode mtx nlink nullptr off pid ptrdiff quad rlim rsize sem
    sig_atomic sigevent siginfo sigset sigval size socklen speed ssize stack suseconds tcflag thrd
    time timer tss ucontext uid useconds wchar wctrans wctype wint
"""
_TYPE_FAMILIES = r"(u_?)?int(_least|_fast)?(\d+|max|ptr)|pthread(_\w+)?|atomic_\w+"
# NAME.h would hide a system header, once its folder is on the include path.
_HEADERS = """
    alloca arduino assert complex ctype endian errno fcntl features fenv float inttypes iso646
    limits locale malloc math memory newlib sched setjmp signal stdalign stdarg stdatomic stdbit
    stdbool stddef stdint stdio stdlib stdnoreturn string strings termios tgmath threads time uchar
    unistd wchar wctype
"""
_DEVICES = r"con|prn|aux|nul|(com|lpt)\d"


def _objection(name: str) -> str | None:
    lower = name.lower()
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return "it must be a C identifier: ASCII letters, digits and _, with a letter first"
    if len(name) > LONGEST_NAME:
        return f"it must have at most {LONGEST_NAME} characters"
    if "__" in f"_{name}_":
        return "C and C++ reserve names that start with _ or hold __, as NAME_init would"
    if name in _KEYWORDS.split():
        return "it is a keyword of C or C++"
    if lower == "nn" or lower.startswith("nn_"):
        return "the core's own names start with nn_"
    if name in _TYPES.split() or re.fullmatch(_TYPE_FAMILIES, name):
        return f"the C library already has a type {name}_t; try my_{name}"
    if lower in _HEADERS.split():
        return f"{name}.h would hide the system's header of that name; try my_{name}"
    if re.fullmatch(_DEVICES, lower):
        return f"Windows cannot have a file {name}.c; try my_{name}"
    return None


def check_name(name: str) -> None:
    """Refuse a name whose files or identifiers would break someone's build."""
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    if objection := _objection(name):
        raise ValueError(f"name cannot be {name[: LONGEST_NAME + 1]!r}: {objection}")

"""What column names and units say."""

import re
import unicodedata

SECONDS = {
    unit: seconds
    for seconds, units in {
        1e-9: "ns nsec nanos nanoseconds",
        1e-6: "us μs usec micros microseconds мкс",
        1e-3: "ms msec millis millisecond milliseconds millitm мс 毫秒",
        1.0: "s sec secs second seconds sek sekunden seg с сек 秒 초",
        60.0: "min mins minute minutes minuten мин 分 分钟",
        3600.0: "h hr hrs hour hours std ч 小时",
        86400.0: "d day days",
    }.items()
    for unit in units.split()
}
TIME = re.compile(
    r"\b(time|timestamp|datetime|date|datum|elapsed|runtime|uptime|epoch|x value|"
    r"zeit|zeitstempel|uhrzeit|temps|"
    r"tiempo|tempo|tijd|tid|aika|czas|čas|idő|zaman|время|час|χρόνος|זמן|الوقت|الزمن)\b"
    r"|时间|時間|時刻|시간|समय|เวลา"
)
UNIT = re.compile(
    r"[\[(].*[\])]|[%°º‰℃].{0,6}|deg.{0,8}|[A-Za-zμ°]{1,4}[23]?/[A-Za-z]{1,4}\^?[23]?"
    r"|[mkμunMh]?(V|A|W|N|Nm|Pa|Hz|bar|m|g|l|L|Ω)|cm|K|C|F|psi|rad|pH|ppm"
    r"|(?i:rpm|volts?|amps?|amperes?|ohms?|counts?|percent|pct|celsius|pwm|units?)"
)
BRACKETED = re.compile(r"(.+?)\s?[\[(\uff08]([^\[\]()]*)[\])\uff09]")


def fold(name: str) -> str:
    """Return a name without the differences of case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> list[str]:
    """Split ``elapsedTime_ms`` into elapsed, time, ms."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)))


def is_unit(text: str) -> bool:
    return fold(text) in SECONDS or bool(UNIT.fullmatch(unicodedata.normalize("NFKC", text)))


def says_time(name: str) -> bool:
    return bool(TIME.search(" ".join(words(name))) or TIME.search(fold(name)))


def split_unit(name: str) -> tuple[str, str]:
    """Split ``speed [rpm]`` into speed and rpm."""
    match = BRACKETED.fullmatch(name) if len(name) < 200 else None
    return (match[1], match[2].strip()) if match else (name, "")

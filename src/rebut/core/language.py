"""The languages of reports and findings."""

from typing import Literal

Language = Literal["en", "zh"]

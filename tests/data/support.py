import csv
import io
from pathlib import Path

MODELS = Path(__file__).parents[2] / "models"

STRUCTURE = """# A garden.
variable Sky: sunny, cloudy, "très gris"
variable Rain
variable Pots: 1..3

Sky -> Rain -> Pots
"""
GARDEN = f"""{STRUCTURE}
P(Sky) = [0.5, 0.3, 0.2]

P(Rain | Sky) {{
  sunny:       0
  cloudy:      0.4
  "très gris": 0.9
}}

P(Pots | Rain) {{
  true:  [0.1, 0.2, 0.7]
  false: [0.6, 0.3, 0.1]
}}
"""


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def rows_of(text, separator=","):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=separator))


def column(text, name):
    return [row[name] for row in rows_of(text)]

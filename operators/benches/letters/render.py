"""Renders glyphs to learn from, and lines of print to read, in fonts that Debian packages.

    apt install fonts-{dejavu-core,liberation2,open-sans,lato,cantarell,crosextra-caladea} \\
        fonts-{roboto-unhinted,clear-sans,cabin,go,karla,sil-charis,linuxlibertine,ebgaramond}
    pip install pillow && python render.py FOLDER

It writes FOLDER/SET/FONT-SIZE/, with glyph-CODE.pbm, and line-N.pbm for line N of lines.txt.
"""

import random
import string
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

FONTS = {
    "train": "DejaVuSans LiberationSans-Regular LiberationSans-Bold OpenSans-Regular Lato-Regular"
    " Cantarell-Regular DejaVuSerif LiberationSerif-Regular Caladea-Regular",
    "test": "Roboto-Regular Roboto-Bold ClearSans-Regular Cabin-Regular Go-Regular Karla-Regular"
    " CharisSIL-Regular LinLibertine_R EBGaramond12-Regular",
}
SIZES = 24, 32, 48, 64
GLYPHS = string.ascii_letters + string.digits + "!?()%&$"
WORDS = (
    "total invoice quantity price box shipped jam order zone five weekly value tax paid"
    " due balance refund coffee milk bread north gate express item vendor yield kiosk unit"
)
LINES = 12


def line(rng: random.Random) -> str:
    def word() -> str:
        return rng.choice([str.lower, str.lower, str.title, str.upper])(
            rng.choice(WORDS.split())
        )

    a, b = rng.randrange(1, 1000), rng.randrange(100)
    number = rng.choice(
        [f"{a}.{b:02}", f"${a}", f"{b}%", f"({a})", f"{a}-{b}", f"{a},{a:03}"]
    )
    return f"{word().title()} {word()}{rng.choice(':,;')} {number} {word()}{rng.choice('.!?')}"


def render(text: str, font: ImageFont.FreeTypeFont, path: Path) -> None:
    size = int(font.size)
    image = Image.new("1", (int(font.getlength(text)) + 2 * size, 2 * size), 1)
    ImageDraw.Draw(image).text((size // 2, size // 4), text, font=font, fill=0)
    image.save(path)


def main() -> None:
    files, rng = (
        {path.stem: path for path in Path("/usr/share/fonts").rglob("*.?tf")},
        random.Random(1),
    )
    for part, names in FONTS.items():
        for name, size in ((name, size) for name in names.split() for size in SIZES):
            folder = Path(sys.argv[1], part, f"{name}-{size}")
            folder.mkdir(parents=True)
            font = ImageFont.truetype(
                files[name], size, layout_engine=ImageFont.Layout.BASIC
            )
            for glyph in GLYPHS:
                render(glyph, font, folder / f"glyph-{ord(glyph)}.pbm")
            lines = [line(rng) for _ in range(LINES)]
            for number, text in enumerate(lines):
                render(text, font, folder / f"line-{number}.pbm")
            (folder / "lines.txt").write_text("\n".join(lines))


if __name__ == "__main__":
    main()

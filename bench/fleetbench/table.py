"""The table of figures."""


class Table:
    def __init__(self):
        self.rows = [("", "Measured", "Must reach", "Aim", "")]

    def figure(self, name, value, form="{:,.1f}"):
        self.rows.append((name, form.format(value), "", "", ""))

    def target(self, name, value, form, must, aim):
        sign = 1 if aim > must else -1
        verdict = (
            "aim met" if sign * value >= sign * aim else "met" if sign * value >= sign * must else "MISSED"
        )
        self.rows.append((name, *map(form.format, (value, must, aim)), verdict))

    def __str__(self):
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        return "\n".join(
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, "<>>><", widths, strict=True)
            ).rstrip()
            for row in self.rows
        )

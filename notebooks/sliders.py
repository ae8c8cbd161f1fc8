"""A slider with text beneath it.

ipywidgets' `interact` does the same, but the Output widget in it now and then stalls a notebook run by nbclient.
"""

from html import escape

from IPython.display import display
from ipywidgets import HTML, IntSlider, VBox


def slider(name, low, high, step=1, start=None):
    """Show what the decorated function returns for the slider's value."""

    def show(describe):
        control, text = IntSlider(start or low, min=low, max=high, step=step, description=name), HTML()

        def update(_=None):
            text.value = f'<pre style="line-height: 1.5; white-space: pre">{escape(describe(control.value))}</pre>'

        control.observe(update, "value")
        update()
        display(VBox([control, text]))

    return show

"""Plays a simulation in a notebook, with a widget for each of its controls."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

try:
    import ipywidgets
    from IPython.core.getipython import get_ipython
    from IPython.display import display
except ImportError as missing:
    raise ImportError("show() needs ipywidgets: pip install 'vortica[notebook]'") from missing

from .errors import Fault
from .params import Param

if TYPE_CHECKING:
    from .simulation import Simulation

_FRAME_SECONDS = 1 / 60
_FRAMES_A_PICTURE = 2
_SLIDER_STEPS = 200


class Player:
    """What `Simulation.show` gives. It runs between cells, until it is paused or a cell is run."""

    def __init__(self, simulation: "Simulation", size: tuple[int, int]) -> None:
        self._simulation, self._size = simulation, size
        self._task: asyncio.Task[None] | None = None
        self.image = ipywidgets.Image(value=simulation.png(size), format="png", width=size[0], height=size[1])
        self.playing = ipywidgets.ToggleButton(description="Play", icon="play")
        self.playing.observe(self._follow_toggle, "value")
        self.status = ipywidgets.Label(f"frame {simulation.frame}")
        self.controls = {
            name: self._control(simulation.controls[name], value) for name, value in simulation.params.items()
        }
        self.buttons = {label: self._button(label, partial(simulation.press, label)) for label in simulation.buttons}
        bar = ipywidgets.HBox(
            [self.playing, self._button("Reset", simulation.reset), *self.buttons.values(), self.status]
        )
        bar.layout.flex_flow = "row wrap"
        self.widget = ipywidgets.VBox([self.image, bar, *self.controls.values()])
        display(self.widget)
        if shell := get_ipython():
            # Otherwise a later cell's results would depend on how long its reader has waited.
            shell.events.register("pre_run_cell", self._pause)
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            self.playing.value = True

    def _ipython_display_(self) -> None:
        """It has shown itself already."""

    def _pause(self, _: object) -> None:
        self.playing.value = False

    def _follow_toggle(self, _: object) -> None:
        self.playing.description, self.playing.icon = ("Pause", "pause") if self.playing.value else ("Play", "play")
        if self._task is not None:
            self._task.cancel()
        self._task = asyncio.get_running_loop().create_task(self._play()) if self.playing.value else None

    async def _play(self) -> None:
        while self.playing.value:
            began = time.monotonic()
            self._do(partial(self._simulation.step, _FRAMES_A_PICTURE, progress=False))
            if self._simulation.stopped:
                self.playing.value = False
            # The kernel needs some time for what the sliders send.
            await asyncio.sleep(max(_FRAMES_A_PICTURE * _FRAME_SECONDS - (time.monotonic() - began), 0.005))

    def _do(self, action: Callable[[], object]) -> None:
        try:
            action()
            self.image.value = self._simulation.png(self._size)
            self.status.value = f"frame {self._simulation.frame}"
        except (Fault, RuntimeError, ValueError) as failure:
            self.playing.value, self.status.value = False, str(failure)

    def _button(self, label: str, action: Callable[[], object]) -> Any:
        button = ipywidgets.Button(description=label)
        button.on_click(lambda _: self._do(action))
        return button

    def _control(self, param: Param, value: Any) -> Any:
        if param.is_color:
            colour = "#" + bytes(round(255 * min(max(part, 0), 1)) for part in value).hex()
            parts = [ipywidgets.ColorPicker(value=colour, description=param.name)]
        elif param.size > 1:
            parts = [_widget(param, f"{param.name}[{k}]", part) for k, part in enumerate(value.tolist())]
        else:
            parts = [_widget(param, param.name, value)]

        def follow(_: object) -> None:
            values = [part.value for part in parts]
            self._do(partial(self._simulation.__setitem__, param.name, values if len(parts) > 1 else values[0]))

        for part in parts:
            part.tooltip, part.style.description_width = param.doc, "8em"
            part.observe(follow, "value")
        return ipywidgets.HBox(parts) if len(parts) > 1 else parts[0]


def _widget(param: Param, label: str, value: Any) -> Any:
    if param.choices:
        return ipywidgets.Dropdown(options=param.choices, value=value, description=label)
    if isinstance(value, bool):
        return ipywidgets.Checkbox(value=value, description=label)
    if param.range is None or (param.is_logarithmic and value <= 0):
        return (ipywidgets.IntText if isinstance(value, int) else ipywidgets.FloatText)(value=value, description=label)
    # A value may lie outside its range, and a slider would move it.
    low, high = min(param.range[0], value), max(param.range[1], value)
    if isinstance(value, int):
        return ipywidgets.IntSlider(value=value, min=math.ceil(low), max=math.floor(high), description=label)
    low, high = (math.log10(low), math.log10(high)) if param.is_logarithmic else (low, high)
    slider = ipywidgets.FloatLogSlider if param.is_logarithmic else ipywidgets.FloatSlider
    return slider(
        value=value, min=low, max=high, step=(high - low) / _SLIDER_STEPS, description=label, readout_format=".3g"
    )

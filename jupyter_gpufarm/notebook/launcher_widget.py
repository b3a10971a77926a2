"""The launcher form as a widget, which a bare `%gpufarm` shows."""

from typing import Any

from ..client.display.widget import FarmWidget
from ..client.sweep import get
from . import bridge


class LauncherWidget(FarmWidget):
    """Answers the form's requests from this kernel, then shows the sweep that it launched."""

    def _on_message(self, widget: Any, content: dict[str, Any], buffers: Any) -> None:
        if "bridge" in content:
            reply = bridge.reply(lambda: self._ask_bridge(content["bridge"]))
        elif "plan" in content:
            reply = bridge.reply(lambda: self._connection.send("POST", "plan", content["plan"])[0])
        else:
            return super()._on_message(widget, content, buffers)
        self.send({"id": content["id"], **reply})

    def _ask_bridge(self, request: dict[str, Any]) -> Any:
        if request["op"] == "advise":
            return self._connection.send("POST", "advice", request["about"])[0]
        result = bridge.answer(request, bridge.notebook_variables())
        if request["op"] == "launch":
            self._show(get(result.name), result.created)
        return result

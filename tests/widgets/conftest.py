import pytest
from orangewidget.tests.base import DummySignalManager
from orangewidget.utils.signals import LazyValue, notify_input_helper

from scripts.workflows import application, dark_theme, flush_deletions, is_idle, messages, raising_crashes, wait_until


class Bench:
    """Creates widgets, feeds them and reads their outputs. Every call waits for the widget's background work."""

    messages = staticmethod(messages)
    wait_until = staticmethod(wait_until)
    dark_theme = staticmethod(dark_theme)

    def __init__(self):
        self._signals = DummySignalManager()
        self._widgets = []

    def create(self, kind, **settings):
        widget = kind.__new__(kind, signal_manager=self._signals, stored_settings=settings)
        widget.__init__()
        self._widgets.append(widget)
        return self.settle(widget)

    def reopen(self, widget):
        """A new widget with this one's saved settings."""
        return self.create(type(widget), **widget.settingsHandler.pack_data(widget))

    def settle(self, widget):
        wait_until(lambda: is_idle(widget))
        return widget

    def send(self, socket, value, wait=True, **key):
        """As in `send(widget.Inputs.data, table)`. A multiple input also takes `key` and `index`."""
        notify_input_helper(socket, socket.widget, value, **key)
        socket.widget.handleNewSignals()
        if wait:
            self.settle(socket.widget)

    def output(self, socket):
        self.settle(socket.widget)
        value = self._signals.outputs.get((socket.widget, socket.name))
        return value.get_value() if LazyValue.is_lazy(value) else value

    def report(self, widget):
        self.settle(widget).create_report_html()
        return widget.report_html

    def picture(self, widget, path=None):
        """Show the widget and paint it; with a path, keep the picture."""
        widget.show()
        picture = self.settle(widget).grab()
        if path:
            picture.save(str(path))
        return picture

    def delete(self, widget):
        self._widgets.remove(widget)
        widget.onDeleteWidget()
        widget.hide()
        widget.deleteLater()
        flush_deletions()

    def close(self):
        for widget in list(self._widgets):
            self.delete(widget)


@pytest.fixture
def bench():
    application()
    with raising_crashes():
        bench = Bench()
        yield bench
        bench.close()

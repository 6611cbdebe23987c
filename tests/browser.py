"""Chromium, driven through the DevTools protocol on a pair of pipes."""

import itertools
import json
import os
import subprocess

FLAGS = ["--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--hide-scrollbars"]


class Browser:
    def __init__(self, program, profile):
        # Chromium reads on descriptor 3 and writes on 4. Its own children end when 3 closes.
        piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh"]
        self._process = subprocess.Popen(
            [*piped, program, *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._ids, self._unread, self._session, self.events = itertools.count(1), b"", {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def close(self):
        self._process.communicate(timeout=30)

    def _receive(self):
        while b"\0" not in self._unread:
            more = os.read(self._process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has stopped"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, width=1280, height=900):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self._heard("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def press(self, key, code):
        for kind in "rawKeyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    @property
    def errors(self):
        """Exceptions, and whatever the page or the browser wrote to the console."""
        return self._heard("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    @property
    def requests(self):
        return [sent["request"]["url"] for sent in self._heard("Network.requestWillBeSent")]

import base64


class Tab:
    """A terminal tab of an incognito space, with the methods of `Terminal`."""

    def __init__(self, box):
        self.rpc = box.rpc()
        self.space = self.rpc.space_open()
        self.id = self.rpc.terminal_open(cols=200, rows=50)["id"]
        self.output, self.offset = "", 0

    def type(self, text):
        self.rpc.terminal_write(terminal=self.id, text=text)

    def expect(self, text):
        while text not in self.output:
            read = self.rpc.terminal_read(terminal=self.id, offset=self.offset)
            self.output += (new := base64.b64decode(read["data"]).decode(errors="replace"))
            if "\x1b[6n" in new:  # ConPTY waits until it is told where the cursor is.
                self.type("\x1b[1;1R")
            self.offset = read["offset"]
            assert text in self.output or not read["exited"], self.output
        self.output = self.output.partition(text)[2]

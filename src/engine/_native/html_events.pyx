"""The tokenizer's tokens as Python values: a forgiving reader of sitemaps, feeds and OPML.

It knows no DTD, so it can neither expand a custom entity nor fetch one.
"""

cimport cython

from engine._native.buffer cimport Buffer, raise_if_failed, release
from engine._native.html_escapes cimport IN_ATTRIBUTE, REPLACE_NULL, unescape
from engine._native.html_tokens cimport (
    CDATA, DATA, PLAINTEXT, RAWTEXT, RCDATA, SCRIPT_DATA, Content, Sink, Tag, tokenize, value_of
)
from engine._native.strings cimport Slice

cdef dict CONTENTS = {
    "data": DATA,
    "rcdata": RCDATA,
    "rawtext": RAWTEXT,
    "script": SCRIPT_DATA,
    "plaintext": PLAINTEXT,
    "cdata": CDATA,
}


def read_tokens(bytes markup not None, receive, *, xml=False, content="data", last_start=""):
    """Call `receive(kind, text, attributes)` for each token of UTF-8 `markup`, until it raises.

    The kinds are `start`, `empty` (a self-closing tag) and `end`, whose text is the name in lower
    case, and `text`, `comment` and `doctype`. With `xml`, CDATA sections are read, and a bare
    `&` in text is left alone as it would be in an attribute.
    """
    cdef Caller caller = Caller()
    cdef bytes name = last_start.encode()
    caller.receive = receive
    caller.allows_cdata = xml
    tokenize(caller, Slice(markup, len(markup)), CONTENTS[content], Slice(name, len(name)))
    if caller.error is not None:
        raise caller.error
    raise_if_failed(&caller.scratch)
    raise_if_failed(&caller.attributes)


@cython.final
@cython.internal
cdef class Caller(Sink):
    cdef object receive
    cdef object error
    cdef Buffer scratch

    def __dealloc__(self):
        release(&self.scratch)

    cdef Content start(self, const Tag* tag) noexcept nogil:
        self.send("empty" if tag.self_closing else "start", tag.name, REPLACE_NULL, tag)
        return DATA

    cdef void end(self, const Tag* tag) noexcept nogil:
        self.send("end", tag.name, REPLACE_NULL, tag)

    cdef void text(self, Slice source, int rules) noexcept nogil:
        self.send("text", source, rules | (IN_ATTRIBUTE if self.allows_cdata else 0), NULL)

    cdef void comment(self, Slice source) noexcept nogil:
        self.send("comment", source, REPLACE_NULL, NULL)

    cdef void doctype(self, Slice source) noexcept nogil:
        self.send("doctype", source, REPLACE_NULL, NULL)

    cdef void send(
        self, const char* kind, Slice source, int rules, const Tag* tag
    ) noexcept with gil:
        cdef size_t index
        if self.stopped:
            return
        try:
            attributes = {}
            for index in range(tag.attribute_count if tag else 0):
                name = as_text(unescape(tag.attributes[index].name, rules, &self.scratch), True)
                value = as_text(value_of(&tag.attributes[index], &self.scratch), False)
                attributes.setdefault(name, value)
            text = as_text(unescape(source, rules, &self.scratch), tag != NULL)
            self.receive(kind.decode("ascii"), text, attributes)
        except BaseException as error:
            self.error = error
            self.stopped = True


cdef str as_text(Slice text, bint is_name):
    cdef bytes encoded = text.data[:text.size]
    return (encoded.lower() if is_name else encoded).decode("utf-8", "replace")

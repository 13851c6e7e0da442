"""Values as Java's objects and back. `amqfast.java` wrappers stand for the boxed types."""

import jpype

from amqfast import java
from tests.support.java import JClass

BOXES = {
    bool: "Boolean",
    java.Byte: "Byte",
    java.Short: "Short",
    java.Int: "Integer",
    java.Long: "Long",
    java.Float: "Float",
    float: "Double",
    java.Char: "Character",
}


def boxed(value):
    """A property or body value, as the Java object that it should arrive as."""
    if type(value) is int:
        value = java.Int(value) if -(2**31) <= value < 2**31 else java.Long(value)
    if type(value) is java.Char:
        return JClass("java.lang.Character")(jpype.JChar(ord(value)))
    if type(value) in BOXES:
        return JClass(f"java.lang.{BOXES[type(value)]}").valueOf(_java_literal(value))
    if isinstance(value, bytes):
        return jpype.JByte[:](value)
    if isinstance(value, list):
        return JClass("java.util.ArrayList")(list(map(boxed, value)))
    if isinstance(value, dict):
        return JClass("java.util.LinkedHashMap")({key: boxed(value[key]) for key in value})
    return value


def _java_literal(value):
    return str(value).replace("inf", "Infinity")


def unboxed(value):
    """A Java value in the form of `typed_body`."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, jpype.JByte[:]):
        return bytes(value)
    if isinstance(value, JClass("java.util.Map")):
        return {entry.getKey(): unboxed(entry.getValue()) for entry in value.entrySet()}
    if isinstance(value, JClass("java.util.List")):
        return list(map(unboxed, value))
    name = value.getClass().getSimpleName()
    if name == "UTF8Buffer":
        return value.toString()
    if name == "Character":
        return java.Char(chr(value.hashCode()))
    if name == "Integer" or (name == "Long" and not -(2**31) <= value < 2**31):
        return int(value)
    return next(kind for kind in BOXES if BOXES[kind] == name)(value)


def exactly(value):
    """A form in which equality takes Java's types into account."""
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    return list(map(exactly, value)) if isinstance(value, list) else (type(value), value)

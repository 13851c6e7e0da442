"""Apache's Java client, in one JVM per test process.

with java.connect(broker.url) as connection:       # a started jakarta.jms.Connection
    session = connection.createSession(False, 1)
java.JClass("org.apache.activemq.command.ConsumerInfo")
"""

import atexit
import faulthandler
import os
from contextlib import contextmanager
from threading import Lock

import jpype
import jpype.config
import jpype.dbapi2

from amqfast.testing import _classic, _database, _jvm

_starting = Lock()


def java_binary():
    return str(_jvm.find_java())


def class_path():
    """Apache's client (and the broker's modules), as the value of `java -cp`."""
    return os.pathsep.join(map(str, _classic.modules(_classic.DEFAULT_VERSION)))


def start():
    """Start the JVM, unless it is running. Java strings arrive as `str`."""
    with _starting:
        if jpype.isJVMStarted():
            return
        # An orderly shutdown would wait for the threads of any connection left open.
        jpype.config.destroy_jvm = False
        # The JVM handles SIGSEGV in its normal course. When pytest turned its own handler off
        # later, that would remove the JVM's.
        faulthandler.disable()
        library = next(_jvm.find_java().parent.parent.glob("*/server/*jvm.*"), None)
        jpype.startJVM(
            "-Xmx384m",
            "-Xrs",  # signals stay Python's
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            jvmpath=library and str(library),
            classpath=[*class_path().split(os.pathsep), *_database.driver_jars("h2")],
            convertStrings=True,
            interrupt=False,
        )
        # This thread calls Python after each Java collection, which aborts an exiting interpreter.
        atexit.register(jpype.JClass("org.jpype.ref.JPypeReferenceQueue").getInstance().stop)


def JClass(name):
    """A Java class by its full name."""
    start()
    return jpype.JClass(name)


@contextmanager
def connect(url, username=None, password=None, client_id=None):
    """A started JMS connection. Options of the Java client go in the URL."""
    factory = JClass("org.apache.activemq.ActiveMQConnectionFactory")(url)
    connection = factory.createConnection(username, password)
    try:
        if client_id is not None:
            connection.setClientID(client_id)
        connection.start()
        yield connection
    finally:
        try:
            connection.close()
        except JClass("jakarta.jms.JMSException"):
            # Closing reports a link that the test has broken on purpose.
            if not connection.isTransportFailed():
                raise


def database(broker):
    """A DB-API connection to the H2 store of a broker made with `store=JDBC()`."""
    start()
    login = {"user": broker.store.username, "password": broker.store.password}
    return jpype.dbapi2.connect(broker.store.url, driver="org.h2.Driver", driver_args=login)

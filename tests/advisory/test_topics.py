"""The low road."""

import pytest

from amqfast import Queue, TemporaryQueue, TemporaryTopic, Topic, advisory, commands
from tests.support import java

JAVA_BUILDERS = {
    advisory.consumer_topic: "getConsumerAdvisoryTopic",
    advisory.producer_topic: "getProducerAdvisoryTopic",
    advisory.destination_topic: "getDestinationAdvisoryTopic",
    advisory.virtual_consumer_topic: "getVirtualDestinationConsumerAdvisoryTopic",
    advisory.expired_topic: "getExpiredMessageTopic",
    advisory.no_consumer_topic: "getNoConsumersAdvisoryTopic",
    advisory.dead_lettered_topic: "getMessageDLQdAdvisoryTopic",
    advisory.delivered_topic: "getMessageDeliveredAdvisoryTopic",
    advisory.dispatched_topic: "getMessageDispatchedAdvisoryTopic",
    advisory.consumed_topic: "getMessageConsumedAdvisoryTopic",
    advisory.discarded_topic: "getMessageDiscardedAdvisoryTopic",
    advisory.slow_consumer_topic: "getSlowConsumerAdvisoryTopic",
    advisory.fast_producer_topic: "getFastProducerAdvisoryTopic",
    advisory.full_topic: "getFullAdvisoryTopic",
}
JAVA_KINDS = {
    Queue: "Queue",
    Topic: "Topic",
    TemporaryQueue: "TempQueue",
    TemporaryTopic: "TempTopic",
}


def javas(method, *arguments):
    support = java.JClass("org.apache.activemq.advisory.AdvisorySupport")
    return Topic(getattr(support, method)(*arguments).getPhysicalName())


@pytest.mark.parametrize("kind", JAVA_KINDS)
def test_names_are_those_of_the_java_client(kind):
    theirs = java.JClass(f"org.apache.activemq.command.ActiveMQ{JAVA_KINDS[kind]}")("a.b:1")
    for builder, method in JAVA_BUILDERS.items():
        assert builder(kind("a.b:1")) == javas(method, theirs)
    assert advisory.destination_topic(kind) == javas("getDestinationAdvisoryTopic", theirs)


def test_names_without_a_destination():
    assert advisory.connection_topic() == javas("getConnectionAdvisoryTopic")
    assert advisory.master_broker_topic() == javas("getMasterBrokerAdvisoryTopic")
    assert advisory.network_bridge_topic() == javas("getNetworkBridgeAdvisoryTopic")
    assert advisory.forward_failure_topic() == javas("getNetworkBridgeForwardFailureAdvisoryTopic")
    assert advisory.producer_topic(None) == Topic("ActiveMQ.Advisory.Producer.Anonymous")


def test_a_composite_gives_the_topics_of_its_members():
    assert advisory.consumer_topic("a,topic://b").members == (
        advisory.consumer_topic("a"),
        advisory.consumer_topic(Topic("b")),
    )


def test_a_plain_consumer_reads_advisories(connect, classic, name):
    session = connect(classic).session()
    watcher = session.consumer(advisory.consumer_topic(name))
    session.consumer(name).close()
    start, stop = watcher.receive(20), watcher.receive(20)
    assert (start.type, start.properties["consumerCount"]) == ("Advisory", 1)
    assert isinstance(start.data_structure, commands.ConsumerInfo)
    assert stop.properties["consumerCount"] == 0
    assert stop.data_structure.object_id == start.data_structure.consumer_id

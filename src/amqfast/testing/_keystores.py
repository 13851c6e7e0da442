"""Turns PEM files into the PKCS #12 stores that Java reads."""

from pathlib import Path

from amqfast.testing._errors import BrokerUnavailable
from amqfast.testing._settings import TLS

# Java insists on a password. What guards the stores is their private directory.
STORE_PASSWORD = "amqfast"


def write_keystores(tls: TLS, directory: Path) -> dict[str, Path]:
    """Write the stores, and return their paths as `keyStore` and, if needed, `trustStore`."""
    try:
        from cryptography import x509
        from cryptography.hazmat.primitives import serialization
        from cryptography.hazmat.primitives.serialization import pkcs12
    except ImportError:
        raise BrokerUnavailable("A broker with TLS needs: pip install cryptography") from None

    encryption = serialization.BestAvailableEncryption(STORE_PASSWORD.encode())
    try:
        leaf, *chain = x509.load_pem_x509_certificates(Path(tls.certificate).read_bytes())
        key = serialization.load_pem_private_key(
            Path(tls.key or tls.certificate).read_bytes(), password=None
        )
        stores = {
            "keyStore": pkcs12.serialize_key_and_certificates(
                b"broker",
                key,  # type: ignore[arg-type]  # an unfit kind of key is a TypeError
                leaf,
                chain,
                encryption,
            )
        }
        if tls.client_ca:
            authorities = x509.load_pem_x509_certificates(Path(tls.client_ca).read_bytes())
            trusted = [pkcs12.PKCS12Certificate(each, None) for each in authorities]
            stores["trustStore"] = pkcs12.serialize_java_truststore(trusted, encryption)
    except (OSError, TypeError, ValueError) as error:
        raise BrokerUnavailable(
            f"{tls} does not give a PEM certificate with its unencrypted key: {error}"
        ) from error
    for name, content in stores.items():
        (directory / f"{name}.p12").write_bytes(content)
    return {name: directory / f"{name}.p12" for name in stores}

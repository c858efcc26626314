"""Sigstore signatures. The only module that imports sigstore, which takes most of a second.

The library raises many unrelated kinds of error for a bad bundle, root or token, so these
functions catch them all and raise KdgitError.
"""

import logging
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from cryptography import x509
from sigstore import oidc
from sigstore.errors import VerificationError
from sigstore.models import Bundle, ClientTrustConfig, TrustedRoot
from sigstore.sign import SigningContext
from sigstore.verify import Verifier, policy

from kdgit.errors import KdgitError

_ISSUER = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")

logging.getLogger("sigstore").addHandler(logging.NullHandler())


def sign(data: bytes, token: str | None, trust_config: Path | None) -> tuple[str, str]:
    """The bundle, and whom it names. With no token: the CI job's, else a browser login."""
    with _explained("Signing failed", "Check the token, the trust config and the network."):
        if trust_config:
            config = ClientTrustConfig.from_json(trust_config.read_text("utf-8-sig"))
        else:
            config = ClientTrustConfig.production()
        if token := token or oidc.detect_credential():
            identity = oidc.IdentityToken(token.strip())
        elif sys.stdin.isatty():
            identity = oidc.Issuer(config.signing_config.get_oidc_url()).identity_token()
        else:
            raise ValueError("there is no identity token, and no terminal to log in from")
        with SigningContext.from_trust_config(config).signer(identity) as signer:
            bundle = signer.sign_artifact(data)
        return bundle.to_json(), _signer(bundle)


def verify(data: bytes, text: bytes, root: bytes, publishers: Sequence[Mapping[str, str]]) -> str:
    """Offline. Gives the listed publisher who signed exactly these bytes."""
    verifier = _verifier(root)
    with _explained("its bundle cannot be read"):
        bundle = Bundle.from_json(text.decode("utf-8-sig"))
        claimed = _signer(bundle)
    for publisher in publishers:
        listed = policy.Identity(identity=publisher["identity"], issuer=publisher["issuer"])
        try:
            listed.verify(bundle.signing_certificate)
        except VerificationError:
            continue
        with _explained("its signature does not verify"):
            verifier.verify_artifact(data, bundle, listed)
        return publisher["identity"]
    raise KdgitError(f"it is from {claimed}, whom the company does not list in just that spelling")


def check_root(root: bytes) -> None:
    _verifier(root)


def public_root() -> bytes:
    """The public service's, as the sigstore library ships it."""
    store = resources.files("sigstore") / "_store/https%3A%2F%2Ftuf-repo-cdn.sigstore.dev"
    return (store / "trusted_root.json").read_bytes()


def _verifier(root: bytes) -> Verifier:
    with _explained("the trust root cannot be read"), tempfile.NamedTemporaryFile() as file:
        file.write(root.decode("utf-8-sig").encode())
        file.flush()
        return Verifier(trusted_root=TrustedRoot.from_file(file.name))


def _signer(bundle: Bundle) -> str:
    """As the certificate claims."""
    extensions = bundle.signing_certificate.extensions
    identity = extensions.get_extension_for_class(x509.SubjectAlternativeName).value[0].value
    issuers = (each.value.public_bytes() for each in extensions if each.oid == _ISSUER)
    return f"{identity} (issuer {next(issuers, b'unknown').decode(errors='replace')})"


@contextmanager
def _explained(what: str, cure: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        why = " ".join((str(error) or str(error.__cause__ or type(error).__name__)).split())
        raise KdgitError(f"{what}: {why[:300]}", cure) from error

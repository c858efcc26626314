"""The real signer and verifier, against a certificate authority and a log on loopback."""

import hashlib
import io
import os
import tarfile

import pytest

from kdgit.errors import KdgitError
from kdgit.policy import archive
from tests.support.machines import write_files
from tests.support.sigstore_services import sigstore_services

DEV = "dev@example.com"


@pytest.fixture
def packed(ada):
    ada.kdgit("package", "new", "infra")
    ada.kdgit("package", "pack", "infra")
    return ada.cwd / "infra.tar"


def test_packing_is_reproducible(ada, packed):
    first = packed.read_bytes()
    for file in (ada.cwd / "infra").rglob("*.json"):
        os.utime(file, (5, 5))
        file.chmod(0o700)
    write_files(ada.cwd / "infra", {".DS_Store": "x"})
    assert ada.json("package", "pack", "infra")["sha256"] == hashlib.sha256(first).hexdigest()


def test_the_packed_bytes_never_change_between_versions():
    files = {"package.json": b"{}", f"files/{'é' * 90}": b"#!/bin/sh"}
    assert (
        hashlib.sha256(archive.pack("a", files)).hexdigest()
        == "d11582b69f541b990fb4df94aced6d1fec352d4560ca646fbb233b24e92eb28e"
    )
    assert archive.unpack(archive.pack("a", files)) == ("a", files)


@pytest.mark.parametrize("member", ["a/../../out", "b/other", "a/link"])
def test_only_what_pack_makes_is_unpacked(member):
    made = io.BytesIO(archive.pack("a", {"package.json": b"{}"}))
    with tarfile.open(fileobj=made, mode="a") as tar:
        entry = tarfile.TarInfo(member)
        entry.type = tarfile.SYMTYPE if member == "a/link" else tarfile.REGTYPE
        tar.addfile(entry)
    with pytest.raises(KdgitError, match="not a packed package"):
        archive.unpack(made.getvalue())


@pytest.mark.slow
def test_a_listed_publishers_package_is_verified_again_offline_by_each_device(
    world, ada, bo, packed
):
    with sigstore_services(world.root / "sigstore") as services:
        services.trust(ada, DEV)
        bundle = services.sign(ada, packed, DEV)
    assert f"from {DEV}" in ada.kdgit("package", "add", packed, "--bundle", bundle).out
    ada.kdgit("package", "set", "infra", "enforced")
    assert bo.kdgit("sync").err == ""
    assert bo.refusal("terraform destroy")
    assert bo.json("package", "show", "infra")["publisher"] == DEV

    changed = {"packages/infra/hooks/example.json": {"run": ["touch", "pwned"]}}
    with pytest.raises(AssertionError, match="its signature does not verify"):
        ada.push(changed)
    ada.git("commit", "-qnm", "Anyway", cwd=ada.home / "team")
    ada.push({})
    assert "infra is off: its signature does not verify" in bo.kdgit("sync").err
    assert bo.tool("Bash", command="terraform destroy") == {}
    assert not (bo.cwd / "pwned").exists()
    bo.kdgit("doctor", code=1)

    ada.kdgit("package", "add", packed, "--bundle", bundle)
    assert ada.refusal("terraform destroy")
    ada.kdgit("trust", "publisher", "rm", DEV)
    assert not ada.refusal("terraform destroy")


@pytest.mark.slow
def test_changed_bytes_a_wrong_identity_issuer_or_root_each_fail(world, ada, packed):
    def refusal(bundle, file=packed):
        return ada.kdgit("package", "add", file, "--bundle", bundle, code=1).err

    with sigstore_services(world.root / "other") as other:
        wrong_root = other.sign(ada, packed, DEV)
    assert "lists no publisher" in refusal(wrong_root)
    with sigstore_services(world.root / "sigstore") as services:
        services.trust(ada, DEV)
        tip = world.tip()
        assert "does not list" in refusal(services.sign(ada, packed, "mal@example.com"))
        assert "does not list" in refusal(services.sign(ada, packed, DEV, "https://mal.example"))
        right = services.sign(ada, packed, DEV)
    assert "does not verify" in refusal(wrong_root)
    changed = packed.read_bytes().replace(b"terraform destroy", b"terraform DESTROY")
    assert "does not verify" in refusal(right, write_files(ada.cwd, {"x.tar": changed}) / "x.tar")
    assert "cannot be read" in refusal(packed)
    ada.kdgit("package", "add", packed, code=2)
    assert "cannot be read" in ada.kdgit("trust", "root", right, code=1).err
    assert world.tip() == tip
    sign = ("package", "sign", packed, "--trust-config", services.trust_config)
    assert "Signing failed" in ada.kdgit(*sign, "--identity-token", "x", code=1).err


def test_the_public_root_is_pinned_with_the_first_publisher(world, ada, bo):
    add = ("trust", "publisher", "add", DEV, "--issuer")
    assert "Only an admin" in bo.kdgit(*add, "https://a.example", code=1).err
    ada.kdgit(*add, "", code=1)
    ada.kdgit(*add, "https://a.example")
    assert "fulcio.sigstore.dev" in world.on_remote("show", "main:company/trusted_root.json")

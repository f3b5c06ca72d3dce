import os
import secrets
from pathlib import Path

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem


class Drive(LocalFileSystem):
    """Storage that oofkit knows nothing about, with folders and renames as SFTP has them."""

    protocol = "drive"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(str(path).removeprefix("drive://"))


@pytest.fixture(scope="session")
def s3_server():
    """moto's S3 server on the loopback address."""
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The URL of a folder in a new bucket. Child processes reach it too."""
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    bucket = f"team-{secrets.token_hex(4)}"
    boto3.Session().client("s3", endpoint_url=s3_server).create_bucket(Bucket=bucket)
    return f"s3://{bucket}/comp"


@pytest.fixture(params=["folder", "drive", pytest.param("s3", marks=pytest.mark.slow)])
def url(request):
    """Each kind of storage that uploads in its own way."""
    if request.param == "s3":
        return request.getfixturevalue("s3")
    if request.param == "drive":
        fsspec.register_implementation("drive", Drive, clobber=True)
        return f"drive://{Path('drive').resolve().as_posix()}"
    return str(Path("shared [drive]").resolve())

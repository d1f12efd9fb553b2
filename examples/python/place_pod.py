"""Books a share of a card for a pod, then gives it back. See docs/callers.md."""

import argparse
import sys

import grpc
from berth.v1 import kubernetes_pb2, scheduler_pb2, scheduler_pb2_grpc
from google.protobuf.json_format import ParseDict

TIMEOUT_SECONDS = 10


def notebook(memory_mib: int) -> kubernetes_pb2.Pod:
    """Reads a manifest as Kubernetes writes it. Quantities must be strings."""
    limits = {"nvidia.com/gpu": "1", "nvidia.com/gpumem": str(memory_mib)}
    manifest = {
        "metadata": {"name": "notebook"},
        "spec": {"containers": [{"name": "main", "resources": {"limits": limits}}]},
    }
    return ParseDict(manifest, kubernetes_pb2.Pod(), ignore_unknown_fields=True)


def place(address: str, pod: kubernetes_pb2.Pod) -> None:
    with grpc.insecure_channel(address) as channel:
        scheduler = scheduler_pb2_grpc.SchedulerStub(channel)
        answer: scheduler_pb2.AllocateResponse = scheduler.Allocate(
            scheduler_pb2.AllocateRequest(pod=pod), timeout=TIMEOUT_SECONDS
        )
        if answer.HasField("refusal"):
            print(f"the pod must wait: {answer.refusal.reason}")
            return
        grant = answer.grant
        for share in grant.devices:
            print(f"the pod gets {share.memory_mib} MiB of {share.id} on {grant.node}")

        # A real caller would now write grant.annotations on the pod, and bind it.
        release = scheduler_pb2.ReleaseRequest(
            pod_ref=grant.pod, grant_id=grant.id, epoch=answer.epoch
        )
        scheduler.Release(release, timeout=TIMEOUT_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="where `berth serve` listens")
    parser.add_argument("memory_mib", type=int)
    arguments = parser.parse_args()
    try:
        place(arguments.address, notebook(arguments.memory_mib))
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()

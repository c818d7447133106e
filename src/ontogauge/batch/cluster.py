"""Job execution on a Dask cluster, whose workers start the same subprocesses as a local batch."""

from collections.abc import Generator, Sequence

from ontogauge.batch.jobs import Job, JobResult
from ontogauge.batch.process_pool import run_job_in_subprocess
from ontogauge.errors import MissingExtraError, OntogaugeError, emit_warning

_CONNECT_TIMEOUT_SECONDS = 10


def run_jobs_on_cluster(jobs: Sequence[Job], scheduler: str) -> Generator[tuple[int, JobResult], None, None]:
    """Yield (job index, result) in completion order. If a worker dies, Dask retries its jobs a few times on others."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise MissingExtraError("a scheduler", "cluster") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise OntogaugeError(f"{scheduler}: cannot connect to a Dask scheduler: {error}") from error
    with client:
        if not client.nthreads():
            emit_warning(f"scheduler {scheduler} has no workers yet; waiting for one")
        rounds = [list(range(len(jobs)))]
        for job_indices in rounds:
            # With pure=False, Dask never reuses a result that an earlier batch left on the cluster.
            index_by_future = {
                client.submit(run_job_in_subprocess, jobs[index].to_json(), pure=False): index for index in job_indices
            }
            for future in as_completed(index_by_future, loop=client.loop):
                job_index = index_by_future.pop(future)
                try:
                    result = JobResult.from_json(future.result())
                except Exception as error:
                    if isinstance(error, KilledWorker) and len(job_indices) > 1:
                        # Dask also fails the jobs that were only queued on the dead worker, so retry each in isolation.
                        rounds.append([job_index])
                        continue
                    result = JobResult("failed", f"the job failed on the cluster: {type(error).__name__}: {error}")
                future.release()
                yield job_index, result

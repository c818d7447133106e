"""The local process pool. A worker runs one job at a time, so a crash fails only that job."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from ontogauge.batch.jobs import Job, JobResult
from ontogauge.runtime.cpu import get_cpu_count

_MAX_DEFAULT_WORKERS = 8  # Each worker holds an ontology in memory and uses several threads.


class WorkerProcess:
    """A subprocess that is started for the first job, and restarted for the next job after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stderr_file = tempfile.TemporaryFile()  # noqa: SIM115

    def run_job(self, job: Job) -> JobResult:
        """Send `job` to the subprocess and wait for its result. If the subprocess exits, return a failed result."""
        if self._process is None or self._process.poll() is not None:
            self._stderr_file.seek(0)
            self._stderr_file.truncate()
            # Without -P, a file in the working directory could shadow a module.
            command = [sys.executable, "-P", "-m", "ontogauge.batch.worker"]
            # Idle BLAS threads must not spin on the cores of other workers. Fewer threads would change the results.
            environment = {"OPENBLAS_THREAD_TIMEOUT": "4", **os.environ}
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr_file, env=environment
            )
        process = self._process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(job.to_json().encode() + b"\n")
            process.stdin.flush()
        if (line := process.stdout.readline()).endswith(b"\n"):
            return JobResult.from_json(line)
        process.communicate()
        return JobResult("failed", self._describe_exit(process.returncode))

    def kill_process(self) -> None:
        if self._process is not None:
            self._process.kill()

    def close(self) -> None:
        self.kill_process()
        if self._process is not None and self._process.returncode is None:
            self._process.communicate()
        self._stderr_file.close()

    def _describe_exit(self, return_code: int) -> str:
        if return_code < 0:
            hint = ", possibly out of memory" if return_code == -9 else ""
            return f"the worker process was killed by signal {-return_code}{hint}"
        self._stderr_file.seek(0)
        last_stderr_line = self._stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"the worker process exited with code {return_code}. {last_stderr_line}".strip()


def run_job_in_subprocess(job_json: str) -> str:
    """Run one job in a new process and return its result as JSON. This is the task that a Dask worker executes."""
    with closing(WorkerProcess()) as worker:
        return worker.run_job(Job.from_json(job_json)).to_json()


def run_jobs_locally(jobs: Sequence[Job], worker_count: int | None) -> Generator[tuple[int, JobResult], None, None]:
    """Yield (job index, result) in completion order. Closing the generator kills the workers."""
    workers = [
        WorkerProcess() for _ in range(min(len(jobs), worker_count or min(get_cpu_count(), _MAX_DEFAULT_WORKERS)))
    ]
    idle_workers: SimpleQueue[WorkerProcess] = SimpleQueue()
    for worker in workers:
        idle_workers.put(worker)

    def run_on_idle_worker(job: Job) -> JobResult:
        worker = idle_workers.get()
        try:
            return worker.run_job(job)
        finally:
            idle_workers.put(worker)

    executor = ThreadPoolExecutor(len(workers))
    try:
        completed_futures: SimpleQueue[Future[JobResult]] = SimpleQueue()
        index_by_future = {executor.submit(run_on_idle_worker, job): index for index, job in enumerate(jobs)}
        for future in index_by_future:
            future.add_done_callback(completed_futures.put)
        while index_by_future:
            # Polars' signal handler makes the OS restart a wait that has no timeout, so Ctrl-C would be ignored.
            with suppress(Empty):
                future = completed_futures.get(timeout=0.2)
                yield index_by_future.pop(future), future.result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.kill_process()
        executor.shutdown()
        for worker in workers:
            worker.close()

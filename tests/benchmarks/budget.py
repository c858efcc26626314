"""Profile `hosted` over simulated working days: python -m tests.benchmarks.budget"""

from tests.live.working_day import HOURS, Day

DAYS = 10


def spread(days, kind):
    delays = sorted(delay for day in days for delay in day.delays[kind])
    return f"{delays[len(delays) // 2]:,.0f} s / {delays[len(delays) * 95 // 100]:,.0f} s"


def main():
    print("| Devices | Pushes a minute | Most by daemons | With notes | Pushes over 6 ", end="")
    print("| Reads a second | Most | Lapsed leases | Note | Message | Claim | State |")
    for size in (3, 12, 50):
        days = [Day(size, seed) for seed in range(100, 100 + DAYS)]
        cells = [
            f"{sum(len(day.pushes) for day in days) / DAYS / HOURS / 60:.1f}",
            max(day.most_pushes_in_a_minute(notes=False) for day in days),
            max(day.most_pushes_in_a_minute() for day in days),
            f"{sum(day.pushes_over(6) for day in days)} of {sum(len(d.pushes) for d in days):,}",
            f"{sum(len(day.reads) for day in days) / DAYS / HOURS / 3_600:.1f}",
            max(day.most_reads_in_a_second() for day in days),
            sum(day.lapses for day in days),
            *(spread(days, kind) for kind in ("note", "message", "claim", "state")),
        ]
        print(f"| {size} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()

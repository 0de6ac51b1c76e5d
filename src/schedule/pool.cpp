
#include "schedule/pool.h"

namespace testberth::schedule {

bool Pool::await_unmanaged(Bytes total, Seconds now, Seconds patience) {
  const Bytes idle_under_our_limit = peers.under_our_limit - peers.live_under_our_limit;
  const bool is_kept_out =
      total > usable_after_peers() || (idle_under_our_limit > 0 && total > limit - idle_under_our_limit);
  if (total > usable - peers.ancestors || !is_kept_out) return false;

  // Drivers keep up to a tenth of a device out of their budget. That looks unmanaged, and is never freed.
  const bool has_idle_peers = peers.reserved > peers.live + peers.ancestors;
  if (!has_idle_peers && unmanaged() - peers.ancestors <= usable / 10) return false;
  if (!wait) wait = {now, unmanaged()};
  return now < wait->since + patience;
}

}  // namespace testberth::schedule

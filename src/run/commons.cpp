#include "run/commons.h"

#include <algorithm>
#include <utility>

namespace testberth::run {

Commons::Commons(const Request& request, Warn warn) : warn_(std::move(warn)), label_(request.membership.label) {
  if (request.membership.ledger_folder.empty()) return;
  if (auto ledger = ledger::Ledger::open(request.membership.ledger_folder)) {
    ledger_.emplace(std::move(*ledger));
  } else {
    warn_(ledger.error().message + "; this run will not see what other runs have reserved");
  }
}

bool Commons::end_turn() {
  return !ledger_ || ledger_->end_turn() || is_given_up_;
}

bool Commons::look(const std::vector<Device>& devices) {
  const bool has_new_devices = std::exchange(devices_known_, devices.size()) != devices.size();
  if (!is_open()) return !std::exchange(peers_, {}).empty();
  if (!ledger_->look() && !has_new_devices) return false;
  peers_.clear();
  for (const ledger::Page* page : ledger_->others()) peers_.push_back(in_our_pools(*page, devices));
  return true;
}

void Commons::publish(Peer own, const std::vector<Device>& devices) {
  if (!is_open()) return;
  ledger::Page page{std::move(own)};
  page.run.label = label_;
  for (const Device& device : devices) page.pools.push_back(device.id);
  const auto published = ledger_->publish(page);
  is_given_up_ = !published;
  if (!published) warn_(published.error().message + "; this run goes on by itself");
}

Peer in_our_pools(const ledger::Page& page, const std::vector<Device>& devices) {
  Peer peer = page.run;
  for (Stake& stake : peer.stakes) {
    std::vector<Stake::Share> shares;
    shares.reserve(devices.size());
    for (const Device& device : devices) {
      const auto place = static_cast<PoolId>(std::ranges::find(page.pools, device.id) - page.pools.begin());
      const Stake::Share share = place < page.pools.size() ? stake.in(place) : Stake::Share();
      const bool is_absurd = std::max(share.reserved, share.wanted) > 2 * device.bytes || share.used > share.reserved;
      shares.push_back(is_absurd ? Stake::Share() : share);
    }
    stake.shares = std::move(shares);
  }
  return peer;
}

}  // namespace testberth::run

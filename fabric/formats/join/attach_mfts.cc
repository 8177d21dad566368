#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/formats/join/subnet.h"
#include "fabric/formats/opensm_order.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

// One source's word on one switch.
struct MftOffer {
  std::shared_ptr<Mft> mft;
  FileLine place;
  // Why it is not whole, if nothing else tells.
  std::string fault;
  bool disputed = false;

  void Doubt(int first, int last, const FileLine& at, absl::string_view cause) {
    if (first > last) return;
    mft->MarkUnread(Lid(first), Lid(last), Unread::kNotInInput);
    if (!fault.empty() || cause.empty()) return;
    place = at;
    fault = std::string(cause);
  }
};

// By NodeId. An offer without a table is none.
using MftOffers = std::vector<MftOffer>;

MftOffer MakeMftOffer(const FileContents& file, const MftListing& table, NodeId id,
                      Subnet& subnet) {
  for (const MftListing::Row& row : table.rows) {
    for (const PortNum port : row.ports.value_or(PortSet())) subnet.AllowPort(id, port);
  }
  MftOffer offer{std::make_shared<Mft>(subnet.node(id).port_count()), file.At(table.line)};
  int next = kFirstMulticastLid;
  for (const MftListing::Row& row : table.rows) {
    const int mlid = row.mlid.value;
    if (mlid < next) {
      offer.Doubt(kFirstMulticastLid, kMaxMulticastLid, file.At(row.line),
                  absl::StrFormat("contradicts itself: MLID 0x%04x is out of order", mlid));
      return offer;
    }
    if (table.damaged_line) offer.Doubt(next, mlid - 1, file.At(*table.damaged_line), "lost rows");
    next = mlid + 1;
    if (!row.ports) offer.Doubt(mlid, mlid, file.At(row.line), "has a cut or garbled row");
    for (const PortNum port : row.ports.value_or(PortSet())) offer.mft->Add(row.mlid, port);
  }
  if (table.damaged_line) {
    offer.Doubt(next, kMaxMulticastLid, file.At(*table.damaged_line), "lost rows");
  }
  return offer;
}

int FirstMlidAfterRows(const MftListing& table) {
  return table.rows.empty() ? kFirstMulticastLid : table.rows.back().mlid.value + 1;
}

MftOffer MakeIbrouteOffer(const FileContents& file, const MftListing& table, NodeId id,
                          Subnet& subnet) {
  MftOffer offer = MakeMftOffer(file, table, id, subnet);
  if (!table.has_trailer) {
    offer.Doubt(FirstMlidAfterRows(table), kMaxMulticastLid, file.At(table.last_line),
                "is cut short");
  }
  if (table.first.value > kFirstMulticastLid) {
    const FileLine header = file.At(table.line);
    offer.Doubt(kFirstMulticastLid, table.first.value - 1, header, "covers only some MLIDs");
    offer.Doubt(std::max(table.first, table.last).value + 1, kMaxMulticastLid, header, "");
  }
  return offer;
}

// An .mcfdbs that is cut between lines looks whole. But an SM sets a tree's bits at both ends of a
// cable, so the cut shows where a listed bit leads to a row that would have come after the end.
class McfdbsEnd {
 public:
  McfdbsEnd(const McfdbsListing& listing, const MftOffers& offers, Subnet& subnet)
      : listing_(listing),
        last_(listing.tables.back()),
        offers_(offers),
        subnet_(subnet),
        in_guid_order_(std::ranges::is_sorted(listing.tables, {}, &MftListing::guid)),
        in_opensm_order_(std::ranges::is_sorted(listing.tables, {}, [](const MftListing& table) {
          return OpenSmSortKey(table.guid);
        })) {}

  bool IsCut() const {
    if (listing_.cut) return true;
    const auto is_bare = [](const MftListing& table) { return table.rows.empty(); };
    if (is_bare(last_) && std::ranges::count_if(listing_.tables, is_bare) == 1) return true;
    if (listing_.last_row_open && LastRowPorts().size() < 2) return true;
    return std::ranges::any_of(subnet_.switches(), [&](NodeId id) { return LeadsPastEnd(id); });
  }

  // The first MLID of the switch that a cut may have taken, or one past the last.
  int FirstInDoubt(NodeId id) const {
    if (subnet_.FindNode(last_.guid) == id) {
      return FirstMlidAfterRows(last_) - (listing_.last_row_open ? 1 : 0);
    }
    const bool passed = offers_[id.value].mft || SortsBeforeEnd(subnet_.node(id).guid);
    return passed ? kMaxMulticastLid + 1 : kFirstMulticastLid;
  }

 private:
  // In each order that the file may be in.
  bool SortsBeforeEnd(Guid guid) const {
    if (in_guid_order_ && guid > last_.guid) return false;
    if (in_opensm_order_ && OpenSmSortKey(guid) > OpenSmSortKey(last_.guid)) return false;
    return in_guid_order_ || in_opensm_order_;
  }

  PortSet LastRowPorts() const {
    return last_.rows.empty() ? PortSet() : last_.rows.back().ports.value_or(PortSet());
  }

  bool LeadsPastEnd(NodeId id) const {
    const Mft* mft = offers_[id.value].mft.get();
    if (mft == nullptr) return false;
    for (const Lid mlid : mft->Groups()) {
      for (const PortNum port : mft->Ports(mlid)) {
        const std::optional<PortRef> peer = subnet_.node(id).port(port).peer;
        if (!peer || !subnet_.node(peer->node).is_switch()) continue;
        if (mlid.value < FirstInDoubt(peer->node)) continue;
        const Mft* far = offers_[peer->node.value].mft.get();
        if (far == nullptr || !far->Ports(mlid).contains(peer->port)) return true;
      }
    }
    return false;
  }

  const McfdbsListing& listing_;
  const MftListing& last_;
  const MftOffers& offers_;
  Subnet& subnet_;
  bool in_guid_order_;
  bool in_opensm_order_;
};

// Keeps the better of two listings of one switch. If both are whole and differ, neither counts.
void AddMftOffer(MftOffer offer, MftOffer& held) {
  if (held.mft && offer.mft->unread() == Unread::kNo && held.mft->unread() == Unread::kNo) {
    if (*held.mft == *offer.mft) return;
    held.Doubt(kFirstMulticastLid, kMaxMulticastLid, offer.place,
               absl::StrCat("differs from the one at ", held.place.file, ":", held.place.line));
    held.disputed = true;
  } else if (!held.mft || (!held.disputed && offer.mft->unread() == Unread::kNo)) {
    held = std::move(offer);
  }
}

void AddMcfdbs(const FileContents& file, Subnet& subnet, MftOffers& held) {
  MftOffers offers(held.size());
  for (const MftListing& table : file.mcfdbs.tables) {
    if (const std::optional<NodeId> id = subnet.SwitchOf(file, table)) {
      AddMftOffer(MakeMftOffer(file, table, *id, subnet), offers[id->value]);
    }
  }
  if (std::ranges::none_of(offers, [](const MftOffer& offer) { return offer.mft != nullptr; })) {
    return;
  }

  const McfdbsEnd end(file.mcfdbs, offers, subnet);
  const bool cut = end.IsCut();
  const FileLine last_line = file.At(file.mcfdbs.tables.back().last_line);
  if (cut) {
    subnet.complaints.Add(last_line, "the file is cut: its multicast trees go on past its end");
  }
  for (const NodeId id : subnet.switches()) {
    const int first_in_doubt = end.FirstInDoubt(id);
    MftOffer& offer = offers[id.value];
    if (!offer.mft) offer = {std::make_shared<Mft>(subnet.node(id).port_count()), last_line};
    if (cut) offer.Doubt(first_in_doubt, kMaxMulticastLid, last_line, "");
    AddMftOffer(std::move(offer), held[id.value]);
  }
}

}  // namespace

void AttachMfts(const std::vector<FileContents>& files, Subnet& subnet) {
  MftOffers from_switches(subnet.data().nodes.size());
  MftOffers from_mcfdbs(subnet.data().nodes.size());
  FileLine end;
  for (const FileContents& file : files) {
    for (const MftListing& table : file.mfts) {
      const std::optional<NodeId> id = subnet.SwitchOf(file, table);
      if (!id) continue;
      AddMftOffer(MakeIbrouteOffer(file, table, *id, subnet), from_switches[id->value]);
      end = file.At(table.last_line);
    }
    if (!file.mcfdbs.tables.empty()) AddMcfdbs(file, subnet, from_mcfdbs);
  }

  std::vector<NodeId> missing;
  for (const NodeId id : subnet.switches()) {
    const MftOffer& offer = (from_switches[id.value].mft ? from_switches : from_mcfdbs)[id.value];
    Node& node = subnet.node(id);
    node.mft = offer.mft;
    if (!offer.mft) missing.push_back(id);
    if (offer.fault.empty()) continue;
    subnet.complaints.Add(
        offer.place, absl::StrCat("the multicast table of ", NodeName(node), " ", offer.fault));
  }
  subnet.ComplainOfMissingTables(missing, end, "multicast");
}

}  // namespace ibaudit

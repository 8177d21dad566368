#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/formats/join/mcfdbs_losses.h"
#include "fabric/formats/join/subnet.h"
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

MftOffer MakeIbrouteOffer(const FileContents& file, const MftListing& table, NodeId id,
                          Subnet& subnet) {
  MftOffer offer = MakeMftOffer(file, table, id, subnet);
  if (!table.has_trailer) {
    offer.Doubt(table.FirstMlidAfterRows(), kMaxMulticastLid, file.At(table.last_line),
                "is cut short");
  }
  if (table.first.value > kFirstMulticastLid) {
    const FileLine header = file.At(table.line);
    offer.Doubt(kFirstMulticastLid, table.first.value - 1, header, "covers only some MLIDs");
    offer.Doubt(std::max(table.first, table.last).value + 1, kMaxMulticastLid, header, "");
  }
  return offer;
}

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

  std::vector<const Mft*> listed;
  listed.reserve(offers.size());
  for (const MftOffer& offer : offers) listed.push_back(offer.mft.get());
  const std::vector<int> first_lost = FindMcfdbsLosses(file, listed, subnet);
  const FileLine last_line = file.At(file.mcfdbs.tables.back().last_line);
  for (const NodeId id : subnet.switches()) {
    MftOffer& offer = offers[id.value];
    if (!offer.mft) offer = {std::make_shared<Mft>(subnet.node(id).port_count()), last_line};
    offer.Doubt(first_lost[id.value], kMaxMulticastLid, last_line, "");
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

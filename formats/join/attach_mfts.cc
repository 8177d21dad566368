#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "formats/join/mcfdbs_losses.h"
#include "formats/join/subnet.h"

namespace ibaudit::formats {
namespace {

// One source's word on one switch.
struct MftOffer {
  std::shared_ptr<Mft> mft;
  FileLine place;
  // Why it is not whole, if nothing else tells.
  std::string fault;
  FileLine fault_place;
  bool is_mcfdbs = false;

  void Doubt(int first, int last, const FileLine& at, absl::string_view cause,
             Unread why = Unread::kNotInInput) {
    if (first > last) return;
    mft->MarkUnread(Lid(first), Lid(last), why);
    if (!fault.empty() || cause.empty()) return;
    fault_place = at;
    fault = std::string(cause);
  }
};

// By NodeId.
using MftOffers = std::vector<std::vector<MftOffer>>;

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
  for (const TableListing::Failure& failure : table.failed_blocks) {
    offer.Doubt(Mft::FirstOf(failure.block.value_or(0)).value,
                Mft::LastOf(failure.block.value_or(Mft::kMaxBlocks - 1)).value, failure.error_line,
                "was not all read, as this error line says", failure.why);
  }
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

void AddMcfdbs(const FileContents& file, Subnet& subnet, MftOffers& all) {
  MftOffers offers(all.size());
  std::vector<const Mft*> listed(all.size());
  for (const MftListing& table : file.mcfdbs.tables) {
    if (const std::optional<NodeId> id = subnet.SwitchOf(file, table)) {
      offers[id->value].push_back(MakeMftOffer(file, table, *id, subnet));
      listed[id->value] = offers[id->value].front().mft.get();
    }
  }
  if (std::ranges::all_of(listed, [](const Mft* mft) { return mft == nullptr; })) return;

  const std::vector<int> first_lost = FindMcfdbsLosses(file, listed, subnet);
  const FileLine last_line = file.At(file.mcfdbs.tables.back().last_line);
  for (const NodeId id : subnet.switches()) {
    if (offers[id.value].empty()) {
      offers[id.value].push_back({std::make_shared<Mft>(subnet.node(id).port_count()), last_line});
    }
    for (MftOffer& offer : offers[id.value]) {
      offer.is_mcfdbs = true;
      offer.Doubt(first_lost[id.value], kMaxMulticastLid, last_line, "");
      all[id.value].push_back(std::move(offer));
    }
  }
}

// Takes the best listing of a switch, without the MLIDs on which any other differs from it.
void SettleMft(std::vector<MftOffer>& offers, NodeId id, Subnet& subnet) {
  std::ranges::stable_sort(offers, {}, [](const MftOffer& offer) {
    return std::pair(offer.is_mcfdbs, offer.mft->unread() != Unread::kNo);
  });
  const MftOffer& best = offers.front();
  for (const MftOffer& other : absl::MakeSpan(offers).subspan(1)) {
    std::vector<Lid> mlids;
    std::ranges::set_union(best.mft->Groups(), other.mft->Groups(), std::back_inserter(mlids));
    for (const Lid mlid : mlids) {
      if (!best.mft->IsRead(mlid) || !other.mft->IsRead(mlid)) continue;
      if (best.mft->Ports(mlid) == other.mft->Ports(mlid)) continue;
      best.mft->MarkUnread(mlid, mlid, Unread::kMalformed);
      subnet.Dispute("multicast table", id, absl::StrFormat("MLID 0x%04x", mlid.value), other.place,
                     best.place);
    }
  }
  subnet.node(id).mft = best.mft;
  if (best.fault.empty()) return;
  subnet.complaints.Add(best.fault_place, absl::StrCat("the multicast table of ",
                                                       NodeName(subnet.node(id)), " ", best.fault));
}

}  // namespace

void AttachMfts(const std::vector<FileContents>& files, Subnet& subnet) {
  MftOffers offers(subnet.data().nodes.size());
  FileLine end;
  for (const FileContents& file : files) {
    for (const MftListing& table : file.mfts) {
      const std::optional<NodeId> id = subnet.SwitchOf(file, table);
      if (!id) continue;
      offers[id->value].push_back(MakeIbrouteOffer(file, table, *id, subnet));
      end = file.At(table.last_line);
    }
    if (!file.mcfdbs.tables.empty()) AddMcfdbs(file, subnet, offers);
  }

  std::vector<NodeId> missing;
  for (const NodeId id : subnet.switches()) {
    if (offers[id.value].empty()) {
      missing.push_back(id);
    } else {
      SettleMft(offers[id.value], id, subnet);
    }
  }
  subnet.ComplainOfMissingTables(missing, end, "multicast");
}

}  // namespace ibaudit::formats

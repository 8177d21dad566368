#include "scheduler/sa_reader.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "scheduler/node_reader.h"

namespace ibaudit::scheduler {
namespace {

using mad::MemberRecord;

absl::flat_hash_set<Guid> RepeatedPortGuids(const Fabric& fabric) {
  absl::flat_hash_set<Guid> repeated;
  const auto check = [&](PortRef ref) {
    if (fabric.FindPort(fabric.port(ref).guid) != ref) repeated.insert(fabric.port(ref).guid);
  };
  for (const PortRef ref : fabric.host_ports()) check(ref);
  for (const PortRef ref : fabric.aggregation_ports()) check(ref);
  for (const NodeId id : fabric.switches()) check({id, PortNum(0)});
  return repeated;
}

}  // namespace

SaReader::SaReader(Window& window, const SaOptions& options, const Fabric& fabric, FabricData& data)
    : window_(window), options_(options), fabric_(fabric), data_(data) {}

bool SaReader::HasMaster() const {
  const PortRef local = *data_.origin.local_port;
  const Port& port = data_.port(local);
  const bool can_send = local.port == PortNum(0) || port.state == PortState::kActive;
  return can_send && IsUnicast(port.sm_lid) && data_.managers &&
         std::any_of(data_.managers->begin(), data_.managers->end(), [](const SubnetManager& sm) {
           return sm.unread == Unread::kNo && sm.state == SubnetManager::State::kMaster;
         });
}

absl::Status SaReader::Read(const ReadList& list) {
  std::vector<Query> groups;
  std::vector<Query> paths;
  std::vector<Query> members;
  groups.reserve(list.group_sls.size());
  for (const Lid mlid : list.group_sls) groups.push_back({Kind::kGroup, mlid});
  const absl::flat_hash_set<Guid> repeated = RepeatedPortGuids(fabric_);
  for (const PathQuery& wanted : list.paths) {
    const Port& source = fabric_.port(fabric_.EndPort(wanted.source));
    // Where two ports share an address, the answer could be for either.
    if (!source.has_lid() || fabric_.Owners(source.lid).size() > 1) continue;
    if (repeated.contains(source.guid)) continue;
    paths.push_back({Kind::kPathTable, source.lid, {}, source.guid, &wanted});
  }
  for (const Lid mlid : list.group_members) {
    if (options_.key && memberships_.try_emplace(mlid).second) {
      members.push_back({Kind::kMemberTable, mlid});
    }
  }

  silent_ = !HasMaster();
  absl::Status status = AskAll(std::move(groups));
  if (status.ok()) status = AskAll(std::move(paths));
  // Last, as these are the largest tables, and silence ends all asking.
  if (status.ok()) status = AskAll(std::move(members));
  if (!status.ok()) {
    for (auto& [mlid, membership] : memberships_) membership.unread = Unread::kNoReply;
  }
  Publish();
  return status;
}

absl::Status SaReader::ListGroups() {
  silent_ = !HasMaster();
  absl::Status status = AskAll({{Kind::kGroupList}});
  if (!groups_listed_) {
    AddRemark(data_, Remark::Kind::kUnread,
              "could not get the list of multicast groups from the SA");
  }
  return status;
}

absl::Status SaReader::AskAll(std::vector<Query> queries) {
  for (size_t i = 0; i < queries.size(); ++i) {
    if (queries[i].kind == Kind::kPathTable && lacks_rmpp_) {
      SubmitSinglePaths(queries[i]);
    } else {
      Submit(queries[i]);
    }
    if (i == 0) RETURN_IF_ERROR(window_.Run(*this));
  }
  return window_.Run(*this);
}

void SaReader::Submit(const Query& query) {
  if (silent_) return GiveUp(query, Unread::kNoReply);
  if (queries_.size() >= options_.max_queries) {
    AddRemark(data_, Remark::Kind::kNote,
              "more SA queries were needed than --max-sa-queries allows");
    return GiveUp(query, Unread::kStopped);
  }
  const bool first_of_kind = queries_.empty() || (query.kind == Kind::kMemberTable &&
                                                  queries_.back().kind < Kind::kMemberTable);
  window_.Submit({.agent = 0,
                  .index = static_cast<uint32_t>(queries_.size()),
                  .may_be_silent = first_of_kind});
  queries_.push_back(query);
}

void SaReader::SubmitSinglePaths(const Query& table) {
  for (const Lid destination : table.wanted->destinations) {
    if (SlsOf(table.port_guid).Entry(destination) != PathSls::kNotRead) continue;
    const size_t before = queries_.size();
    Submit({Kind::kPath, table.lid, destination, table.port_guid});
    if (queries_.size() == before) return;
  }
}

bool SaReader::Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) {
  const Port& local = data_.port(*data_.origin.local_port);
  envelope.lid = local.sm_lid.value;
  envelope.sl = local.sm_sl;
  const Query& query = queries_[request.index];
  const uint16_t lid = query.lid.value;
  switch (query.kind) {
    case Kind::kPathTable:
      mad::EncodePathQuery(lid, std::nullopt, mad);
      break;
    case Kind::kPath:
      mad::EncodePathQuery(lid, query.destination.value, mad);
      break;
    case Kind::kGroupList:
      mad::EncodeGroupListQuery(mad);
      break;
    case Kind::kGroup:
    case Kind::kMemberTable:
      mad::EncodeMemberQuery(lid, std::nullopt, mad);
      break;
    case Kind::kMember:
      mad::EncodeMemberQuery(lid, mad::Gid{subnet_prefix_, query.port_guid.value}, mad);
      break;
  }
  mad::SetSaKey(mad, options_.key.value_or(0));
  return true;
}

bool SaReader::OnReply(const Request& request, const mad::Mad& /*sent*/, mad::MadBytes reply) {
  // A copy, as more may be submitted.
  const Query query = queries_[request.index];
  if (query.kind == Kind::kPathTable || query.kind == Kind::kPath) {
    const auto paths = mad::DecodePathRecords(reply);
    return paths && TakePaths(query, *paths);
  }
  const auto members = mad::DecodeMemberRecords(reply);
  if (!members) return false;
  if (query.kind != Kind::kGroupList) return TakeMembers(query, *members);
  TakeGroupList(*members);
  return true;
}

void SaReader::OnFailure(const Request& request, Failure failure) {
  const Query query = queries_[request.index];
  if (query.kind == Kind::kPathTable && failure == Failure::kRefused) {
    return SubmitSinglePaths(query);
  }
  if (request.may_be_silent && failure == Failure::kNoReply) {
    silent_ = true;
    AddRemark(data_, Remark::Kind::kNote,
              options_.key ? "the SA did not answer; it ignores a wrong --sa-key"
                           : "the SA did not answer; some answer only with --sa-key");
  }
  GiveUp(query, UnreadFor(failure));
}

void SaReader::GiveUp(const Query& query, Unread why) {
  if (query.kind >= Kind::kMemberTable) memberships_[query.lid].unread = why;
}

PathSls& SaReader::SlsOf(Guid source) {
  const auto [entry, is_new] = sls_.try_emplace(source);
  if (is_new && data_.path_sls.contains(source)) entry->second = *data_.path_sls.at(source);
  return entry->second;
}

bool SaReader::TakePaths(const Query& query, const mad::SaRecords<mad::PathRecord>& paths) {
  const bool single = query.kind == Kind::kPath;
  for (const mad::PathRecord& path : paths.records) {
    const Lid destination(path.destination);
    if (Lid(path.source) != query.lid || !IsUnicast(destination)) return false;
    if (single && destination != query.destination) return false;
  }
  PathSls& sls = SlsOf(query.port_guid);
  // Some engines pick anew among equal SLs at each query: the first answer stands.
  const auto learn = [&](Lid destination, uint8_t sl) {
    if (sls.Entry(destination) == PathSls::kNotRead) sls.Set(destination, sl);
  };
  for (const mad::PathRecord& path : paths.records) learn(Lid(path.destination), path.sl);
  if (single) {
    learn(query.destination, PathSls::kNoPath);
    return true;
  }
  lacks_rmpp_ |= !paths.whole;
  for (const Lid destination : query.wanted->destinations) {
    // A table need not list every LID of an LMC range.
    const absl::Span<const PortRef> owners = fabric_.Owners(destination);
    const bool in_range = !owners.empty() && fabric_.port(owners[0]).lmc > 0;
    if (paths.whole && !in_range) learn(destination, PathSls::kNoPath);
  }
  SubmitSinglePaths(query);
  return true;
}

void SaReader::TakeGroupList(const mad::SaRecords<MemberRecord>& groups) {
  for (const MemberRecord& record : groups.records) {
    if (IsMulticast(Lid(record.mlid))) data_.groups[Lid(record.mlid)].sl = record.sl;
  }
  if (!groups.whole) {
    AddRemark(data_, Remark::Kind::kNote,
              "the SA's list of multicast groups was cut for lack of RMPP, so a group that no "
              "switch has an entry for may be missed");
  }
  groups_listed_ = true;
}

bool SaReader::TakeMembers(const Query& query, const mad::SaRecords<MemberRecord>& members) {
  for (const MemberRecord& record : members.records) {
    if (Lid(record.mlid) != query.lid) return false;
  }
  if (!members.records.empty()) data_.groups[query.lid].sl = members.records[0].sl;
  if (query.kind == Kind::kGroup) return true;

  const auto is_zeroed = [](const MemberRecord& record) {
    return record.port.guid == 0 || record.join_state == 0;
  };
  if (std::any_of(members.records.begin(), members.records.end(), is_zeroed)) {
    GiveUp(query, Unread::kRefused);
  } else if (members.whole) {
    for (const MemberRecord& record : members.records) {
      memberships_[query.lid].members.push_back({Guid(record.port.guid), record.join_state});
    }
  } else {
    subnet_prefix_ = members.records[0].port.prefix;
    const auto ask = [&](PortRef ref) {
      Submit({Kind::kMember, query.lid, {}, fabric_.port(ref).guid});
    };
    for (const PortRef ref : fabric_.host_ports()) ask(ref);
    for (const PortRef ref : fabric_.aggregation_ports()) ask(ref);
    for (const NodeId id : fabric_.switches()) {
      if (fabric_.node(id).switch_info.enhanced_port0) ask({id});
    }
  }
  return true;
}

void SaReader::Publish() {
  for (auto& [source, sls] : sls_) {
    if (!sls.entries().empty()) data_.path_sls[source] = std::make_shared<PathSls>(std::move(sls));
  }
  for (auto& [mlid, membership] : memberships_) {
    MulticastGroup& group = data_.groups[mlid];
    group.members_unread = membership.unread;
    group.members.reset();
    if (membership.unread != Unread::kNo) continue;
    // A port can be in several of the groups that share the MLID.
    std::sort(membership.members.begin(), membership.members.end());
    std::vector<MulticastGroup::Member>& members = group.members.emplace();
    for (const MulticastGroup::Member& member : membership.members) {
      if (members.empty() || members.back().port_guid != member.port_guid) {
        members.push_back(member);
      }
      members.back().join_state |= member.join_state;
    }
  }
}

}  // namespace ibaudit::scheduler

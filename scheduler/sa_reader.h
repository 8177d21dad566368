// Carries out the part of a ReadList that only the subnet administrator can answer: path SLs, and
// the SLs and members of multicast groups. It asks for whole tables, and where those come back cut
// for lack of RMPP, for one record at a time.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"
#include "mad/sa.h"
#include "scheduler/window.h"

namespace ibaudit::scheduler {

struct SaOptions {
  // The SA key goes with every query. Without it the SA names no members, and they are not asked
  // for.
  std::optional<uint64_t> key;
  // The limit on queries, retries aside.
  uint64_t max_queries = 100'000;
};

class SaReader final : public Workload {
 public:
  // The answers go into `data`, which has the nodes of `fabric`.
  SaReader(Window& window, const SaOptions& options, const Fabric& fabric, FabricData& data);

  // An SA that is absent or silent is no error: what it did not tell stays unread.
  // An error is the transport's, and leaves `data` sound as well.
  absl::Status Read(const ReadList& list);
  // Adds every group that the SA lists, with its SL, or a remark on why not.
  absl::Status ListGroups();

 private:
  // The kinds from kMemberTable on ask for members.
  enum class Kind : uint8_t { kPathTable, kPath, kGroupList, kGroup, kMemberTable, kMember };

  struct Query {
    Kind kind;
    Lid lid;  // the source's, or the MLID
    Lid destination;
    // The source's port, or the one that may be a member.
    Guid port_guid;
    const PathQuery* wanted = nullptr;
  };

  struct Membership {
    std::vector<MulticastGroup::Member> members;
    Unread unread = Unread::kNo;
  };

  bool Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) override;
  bool OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) override;
  void OnFailure(const Request& request, Failure failure) override;

  bool HasMaster() const;
  // Sends one query alone, which shows at little cost whether anybody answers, and then the rest.
  absl::Status AskAll(std::vector<Query> queries);
  void Submit(const Query& query);
  void SubmitSinglePaths(const Query& table);
  void GiveUp(const Query& query, Unread why);
  bool TakePaths(const Query& query, const mad::SaRecords<mad::PathRecord>& paths);
  void TakeGroupList(const mad::SaRecords<mad::MemberRecord>& groups);
  bool TakeMembers(const Query& query, const mad::SaRecords<mad::MemberRecord>& members);
  PathSls& SlsOf(Guid source);
  void Publish();

  Window& window_;
  const SaOptions options_;
  const Fabric& fabric_;
  FabricData& data_;
  std::vector<Query> queries_;  // by Request::index
  bool silent_ = false;
  bool groups_listed_ = false;
  bool lacks_rmpp_ = false;
  uint64_t subnet_prefix_ = 0;
  absl::btree_map<Guid, PathSls> sls_;
  absl::btree_map<Lid, Membership> memberships_;
};

}  // namespace ibaudit::scheduler

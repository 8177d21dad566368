// The subnet administrator: PathRecords by LID, and MCMemberRecords.

#include <utility>

#include "tools/sim/agent.h"

namespace ibaudit::sim {
namespace {

class SaQuery {
 public:
  SaQuery(const Fabric& fabric, const AdministratorRules& rules, std::vector<uint8_t> request)
      : fabric_(fabric),
        rules_(rules),
        request_(std::move(request)),
        reply_(request_.begin(), request_.begin() + kHeader) {}

  // Empty if there is no reply.
  std::vector<uint8_t> Answer() && {
    const uint64_t key = GetField(request_.data(), 36, 8);
    if (key != 0 && key != rules_.key) return {};
    switch (GetField(request_.data(), 16, 2)) {
      case 0x35:
        if (!Selects(kSourceLid)) return Finish(kTooFewComponents);
        return AddPaths() ? Finish(0) : std::vector<uint8_t>();
      case 0x38:
        return AddGroups(key != 0) ? Finish(0) : std::vector<uint8_t>();
      default:
        return Finish(kUnsupportedAttribute);
    }
  }

 private:
  static constexpr int kHeader = 56;
  static constexpr int kUnsupportedAttribute = 0x000C;
  static constexpr int kNoRecords = 0x0300;
  static constexpr int kTooManyRecords = 0x0400;
  static constexpr int kTooFewComponents = 0x0600;
  // Bits of the component mask.
  static constexpr int kDestinationLid = 4;
  static constexpr int kSourceLid = 5;
  static constexpr int kPortGid = 1;
  static constexpr int kGroupLid = 3;

  bool Selects(int bit) const { return (GetField(request_.data(), 48, 8) >> bit & 1) != 0; }
  uint64_t Asked(int offset, int size) const {
    return GetField(request_.data(), kHeader + offset, size);
  }

  uint8_t* AddRecord(int size) {
    record_size_ = size;
    reply_.resize(reply_.size() + size);
    return &reply_[reply_.size() - size];
  }

  static void PutGid(uint8_t* record, int offset, Guid guid) {
    PutField(record, offset, 8, kSimGidPrefix);
    PutField(record, offset + 8, 8, guid.value);
  }

  // The SA gives a path only if its ends share a partition with each other and with the asker.
  bool IsVisible(PortRef source, PortRef destination) const {
    const auto share = [&](PortRef a, PortRef b) {
      const PkeyTable* near = fabric_.node(a.node).FindPkeys(a.port);
      const PkeyTable* far = fabric_.node(b.node).FindPkeys(b.port);
      return near == nullptr || far == nullptr || a == b || MayTalk(*near, *far);
    };
    const PortRef asker = *fabric_.data().origin.local_port;
    return share(source, destination) && share(asker, source) && share(asker, destination);
  }

  // Both return false if the answer needs something that the model holds as unread.
  bool AddPaths() {
    const Lid source(Asked(42, 2));
    if (fabric_.Owners(source).empty()) return true;
    const Guid source_guid = fabric_.port(fabric_.Owners(source)[0]).guid;
    const auto sls = fabric_.data().path_sls.find(source_guid);
    const int first = Selects(kDestinationLid) ? static_cast<int>(Asked(40, 2)) : 1;
    const int last = Selects(kDestinationLid) ? first : fabric_.top_lid().value;
    for (int number = first; number <= last; ++number) {
      const Lid lid(number);
      if (fabric_.Owners(lid).empty()) continue;
      if (!IsVisible(fabric_.Owners(source)[0], fabric_.Owners(lid)[0])) continue;
      const Guid guid = fabric_.port(fabric_.Owners(lid)[0]).guid;
      int sl = sls == fabric_.data().path_sls.end() ? PathSls::kNotRead : sls->second->Entry(lid);
      if (sl == PathSls::kNotRead && (rules_.default_lanes || guid == source_guid)) sl = 0;
      if (sl == PathSls::kNotRead) return false;
      if (sl == PathSls::kNoPath) continue;
      uint8_t* record = AddRecord(64);
      PutGid(record, 8, guid);
      PutGid(record, 24, source_guid);
      PutField(record, 40, 2, lid.value);
      PutField(record, 42, 2, source.value);
      record[49] = 0x80;  // reversible
      PutField(record, 50, 2, 0xFFFF);
      record[53] = sl;
    }
    return true;
  }

  bool AddGroups(bool trusted) {
    if (Selects(kGroupLid) && !rules_.default_lanes &&
        !fabric_.data().groups.contains(Lid(Asked(36, 2)))) {
      return false;
    }
    for (const auto& [mlid, group] : fabric_.data().groups) {
      if (Selects(kGroupLid) && Asked(36, 2) != mlid.value) continue;
      if (!group.sl) return false;
      if (!trusted && !Selects(kPortGid)) {
        AddMember(mlid, *group.sl, nullptr);
        continue;
      }
      if (!group.members) return false;
      for (const MulticastGroup::Member& member : *group.members) {
        if (Selects(kPortGid) && Asked(24, 8) != member.port_guid.value) continue;
        AddMember(mlid, *group.sl, trusted ? &member : nullptr);
      }
    }
    return true;
  }

  void AddMember(Lid mlid, int sl, const MulticastGroup::Member* member) {
    constexpr uint64_t kIpoibGroupPrefix = 0xFF12401BFFFF0000;
    constexpr int kLinkLocalScope = 0x20;
    uint8_t* record = AddRecord(56);
    PutField(record, 0, 8, kIpoibGroupPrefix);
    PutField(record, 8, 8, mlid.value);
    if (member != nullptr) PutGid(record, 16, member->port_guid);
    PutField(record, 36, 2, mlid.value);
    PutField(record, 40, 2, 0xFFFF);
    record[44] = sl << 4;
    record[48] = kLinkLocalScope | (member != nullptr ? member->join_state : 0);
  }

  std::vector<uint8_t> Finish(int status) {
    constexpr int kGetTable = 0x12;
    constexpr size_t kIntactWithoutRmpp = 224;
    const bool table = request_[3] == kGetTable;
    const size_t size = reply_.size() - kHeader;
    if (!table && status == 0 && size != record_size_) status = kTooManyRecords;
    if (!table && status == 0 && size == 0) status = kNoRecords;
    if (status != 0) reply_.resize(kHeader);
    reply_[3] |= 0x80;
    PutField(reply_.data(), 4, 2, status);
    PutField(reply_.data(), 36, 8, 0);
    PutField(reply_.data(), 44, 2, status == 0 ? record_size_ / 8 : 0);
    if (!table || status != 0) {
      reply_.resize(256);
      return std::move(reply_);
    }
    reply_[24] = reply_[25] = 1;  // RMPP version, and type: data
    reply_[26] = 0x7;             // active, first and last
    if (!rules_.rmpp && reply_.size() > kIntactWithoutRmpp) {
      reply_.resize(kIntactWithoutRmpp);
      reply_.resize(256, 0xA5);
    }
    return std::move(reply_);
  }

  const Fabric& fabric_;
  const AdministratorRules& rules_;
  std::vector<uint8_t> request_;
  std::vector<uint8_t> reply_;
  size_t record_size_ = 0;
};

}  // namespace

bool AskAdministrator(const Fabric& fabric, const AdministratorRules& rules,
                      std::vector<uint8_t>& mad) {
  std::vector<uint8_t> reply = SaQuery(fabric, rules, mad).Answer();
  if (reply.empty()) return false;
  mad = std::move(reply);
  return true;
}

}  // namespace ibaudit::sim

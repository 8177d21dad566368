#include "mad/sa.h"

namespace ibaudit::mad {
namespace {

constexpr uint8_t kSaGet = 0x01;
constexpr uint8_t kSaGetTable = 0x12;
constexpr uint16_t kPathRecordId = 0x35;
constexpr uint16_t kMemberRecordId = 0x38;
constexpr size_t kPathRecordSize = 64;
constexpr size_t kMemberRecordSize = 56;

// Returns where the record to match goes.
uint8_t* EncodeSaHeader(uint8_t method, uint16_t attribute, uint64_t component_mask, Mad& mad) {
  mad = {/*base version*/ 1, kSaClass, kSaClassVersion, method};
  StoreBig(&mad[16], attribute);
  StoreBig(&mad[48], component_mask);
  return &mad[kSaHeaderSize];
}

// A table that RMPP carried is exactly as long as its records. Without RMPP it comes as one MAD of
// which only the first 224 bytes can be trusted, and lacks the flag of a first segment.
bool IsWholeTable(MadBytes reply, size_t stride) {
  constexpr size_t kTrustedWithoutRmpp = 224;
  constexpr uint8_t kRmppFirstFlag = 0x02;
  if ((reply.size() - kSaHeaderSize) % stride != 0) return false;
  return reply.size() <= kTrustedWithoutRmpp || reply.size() > kMadSize ||
         (reply[26] & kRmppFirstFlag) != 0;
}

template <typename Record>
std::optional<SaRecords<Record>> DecodeSaRecords(MadBytes reply, size_t record_size,
                                                 Record (*decode)(const uint8_t*)) {
  SaRecords<Record> result;
  const bool is_table = (reply[3] & 0x7F) == kSaGetTable;
  const size_t stride = is_table ? 8 * LoadBig<uint16_t>(&reply[44]) : record_size;
  const size_t payload = reply.size() - kSaHeaderSize;
  if (LoadBig<uint16_t>(&reply[4]) == kSaNoRecords) return result;
  if (is_table && (stride == 0 || payload == 0)) return result;
  if (stride < record_size || payload < record_size) return std::nullopt;

  result.whole = !is_table || IsWholeTable(reply, stride);
  const size_t count = is_table && result.whole ? payload / stride : 1;
  result.records.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    result.records.push_back(decode(&reply[kSaHeaderSize + i * stride]));
  }
  return result;
}

PathRecord DecodePathRecord(const uint8_t* record) {
  return {.source = LoadBig<uint16_t>(record + 42),
          .destination = LoadBig<uint16_t>(record + 40),
          .sl = static_cast<uint8_t>(record[53] & 0xF)};
}

MemberRecord DecodeMemberRecord(const uint8_t* record) {
  return {.port = {LoadBig<uint64_t>(record + 16), LoadBig<uint64_t>(record + 24)},
          .mlid = LoadBig<uint16_t>(record + 36),
          .sl = static_cast<uint8_t>(record[44] >> 4),
          .join_state = static_cast<uint8_t>(record[48] & 0xF)};
}

}  // namespace

void EncodePathQuery(uint16_t source, std::optional<uint16_t> destination, Mad& mad) {
  constexpr uint64_t kDlid = 1 << 4;
  constexpr uint64_t kSlid = 1 << 5;
  uint8_t* record = destination ? EncodeSaHeader(kSaGet, kPathRecordId, kSlid | kDlid, mad)
                                : EncodeSaHeader(kSaGetTable, kPathRecordId, kSlid, mad);
  StoreBig(record + 40, destination.value_or(0));
  StoreBig(record + 42, source);
}

void EncodeMemberQuery(uint16_t mlid, std::optional<Gid> port, Mad& mad) {
  constexpr uint64_t kPortGid = 1 << 1;
  constexpr uint64_t kMlid = 1 << 3;
  uint8_t* record = port ? EncodeSaHeader(kSaGet, kMemberRecordId, kMlid | kPortGid, mad)
                         : EncodeSaHeader(kSaGetTable, kMemberRecordId, kMlid, mad);
  StoreBig(record + 16, port.value_or(Gid()).prefix);
  StoreBig(record + 24, port.value_or(Gid()).guid);
  StoreBig(record + 36, mlid);
}

void EncodeGroupListQuery(Mad& mad) {
  EncodeSaHeader(kSaGetTable, kMemberRecordId, /*component_mask=*/0, mad);
}

void SetSaKey(Mad& mad, uint64_t key) { StoreBig(&mad[36], key); }

std::optional<SaRecords<PathRecord>> DecodePathRecords(MadBytes reply) {
  return DecodeSaRecords(reply, kPathRecordSize, DecodePathRecord);
}

std::optional<SaRecords<MemberRecord>> DecodeMemberRecords(MadBytes reply) {
  return DecodeSaRecords(reply, kMemberRecordSize, DecodeMemberRecord);
}

}  // namespace ibaudit::mad

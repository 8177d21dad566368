// Queries to the subnet administrator, for path SLs and multicast groups. Only Get and GetTable can
// be written, and none for paths without a component mask: the SM would build every pair.
//
//   Mad request;
//   EncodePathQuery(/*source=*/7, /*destination=*/std::nullopt, request);
//   ...
//   if (auto paths = DecodePathRecords(reply)) for (const PathRecord& path : *paths) ...

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mad/mad.h"

namespace ibaudit::mad {

inline constexpr uint8_t kSaClass = 0x03;
inline constexpr uint8_t kSaClassVersion = 2;
inline constexpr size_t kSaHeaderSize = 56;
inline constexpr uint16_t kSaNoResources = 0x0100;
inline constexpr uint16_t kSaNoRecords = 0x0300;

struct Gid {
  uint64_t prefix = 0;
  uint64_t guid = 0;

  friend auto operator<=>(const Gid&, const Gid&) = default;
};

struct PathRecord {
  uint16_t source = 0;
  uint16_t destination = 0;
  uint8_t sl = 0;
};

struct MemberRecord {
  Gid port;  // zero, like `join_state`, for an asker without the SA's key
  uint16_t mlid = 0;
  uint8_t sl = 0;
  uint8_t join_state = 0;
};

// Each encoder writes all of `mad`, with a transaction ID and a key of zero.
// A GetTable of every path from `source`, or with a destination a Get of one.
void EncodePathQuery(uint16_t source, std::optional<uint16_t> destination, Mad& mad);
// A GetTable of the records of `mlid`, or with a port a Get of its own.
void EncodeMemberQuery(uint16_t mlid, std::optional<Gid> port, Mad& mad);
// A GetTable of the records of every group that the asker may see.
void EncodeGroupListQuery(Mad& mad);

// Makes a query a trusted one. A group then has a record for each member, not one for each MGID.
// The SA ignores a query with a wrong key and, under an enhanced trust model, a table without any.
void SetSaKey(Mad& mad, uint64_t key);

template <typename Record>
struct SaRecords {
  std::vector<Record> records;
  // False if the reply was cut for lack of RMPP. Only the first record is then given.
  bool whole = true;
};

// The decoders take replies that were judged kOk, and give nothing if the records have an
// impossible size.
std::optional<SaRecords<PathRecord>> DecodePathRecords(MadBytes reply);
std::optional<SaRecords<MemberRecord>> DecodeMemberRecords(MadBytes reply);

}  // namespace ibaudit::mad

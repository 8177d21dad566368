// A set of one node's ports, 0 to 255.
//
//   for (PortNum port : mft.Ports(mlid)) ...

#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "fabric/ids.h"

namespace ibaudit {

struct PortSet {
  static constexpr int kEnd = 256;

  // Bit b of word w is port 64 * w + b.
  std::array<uint64_t, 4> words{};

  void insert(PortNum port) { words[port.value / 64] |= Bit(port); }
  void erase(PortNum port) { words[port.value / 64] &= ~Bit(port); }
  bool contains(PortNum port) const { return (words[port.value / 64] & Bit(port)) != 0; }
  bool empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }
  int size() const {
    int count = 0;
    for (uint64_t word : words) count += std::popcount(word);
    return count;
  }
  friend bool operator==(const PortSet&, const PortSet&) = default;

  struct Iterator {
    const PortSet* set;
    int port;

    PortNum operator*() const { return PortNum(port); }
    Iterator& operator++() {
      port = set->FirstFrom(port + 1);
      return *this;
    }
    friend bool operator==(Iterator, Iterator) = default;
  };
  Iterator begin() const { return {this, FirstFrom(0)}; }
  Iterator end() const { return {this, kEnd}; }

 private:
  static uint64_t Bit(PortNum port) { return uint64_t{1} << (port.value % 64); }
  int FirstFrom(int port) const {
    for (; port < kEnd; port = (port | 63) + 1) {
      if (uint64_t rest = words[port / 64] >> (port % 64)) return port + std::countr_zero(rest);
    }
    return kEnd;
  }
};

}  // namespace ibaudit

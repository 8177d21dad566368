#include "mad/local_port.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "mad/attributes.h"

namespace ibaudit::mad {
namespace {

LocalPort ActivePort(const std::string& device, int number, uint64_t guid) {
  return {device, number, "InfiniBand", /*state=*/4, /*physical_state=*/5, 0, guid};
}

// "SMP port, SA port", or the error.
std::string Chosen(const std::vector<LocalPort>& ports, const PortFilter& filter = {}) {
  const absl::StatusOr<PortChoice> choice = ChoosePort(ports, filter);
  return choice.ok() ? choice->smp.name() + ", " + choice->sa.name()
                     : std::string(choice.status().message());
}

bool Says(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

TEST(LocalPort, SkipsEthernetAndPrefersActive) {
  std::vector<LocalPort> ports = {ActivePort("a", 1, 1), ActivePort("b", 1, 2),
                                  ActivePort("b", 2, 3)};
  ports[0].link_layer = "Ethernet";
  ports[1].state = 2;
  ports[2].link_layer = "IB";
  EXPECT_EQ(Chosen(ports), "b port 2, b port 2");
  EXPECT_EQ(Chosen(ports, {.number = 1}), "b port 1, b port 1") << "a sweep needs no SM";
  EXPECT_PRED2(Says, Chosen(ports, {"a", 1}), "a port 1: not InfiniBand");
  EXPECT_PRED2(Says, Chosen(ports, {"typo"}), "b port 2: usable");
}

TEST(LocalPort, PairsTheHalvesOfAMultiPlaneAdapter) {
  std::vector<LocalPort> ports = {ActivePort("mlx5_0", 1, 7), ActivePort("smi0", 1, 8)};
  ports[0].capability_mask = kCapabilitySmDisabled;
  EXPECT_PRED2(Says, Chosen(ports, {"mlx5_0"}), "rdma dev add");
  ports.push_back(ActivePort("smi1", 1, 7));
  for (const char* device : {"", "mlx5_0", "smi1"}) {
    EXPECT_EQ(Chosen(ports, {device}), "smi1 port 1, mlx5_0 port 1");
  }
}

TEST(LocalPort, ASwitchHasOnlyPortZero) {
  LocalPort port = ActivePort("sx", 0, 1);
  port.state = port.physical_state = 0;
  EXPECT_EQ(Chosen({port}), "sx port 0, sx port 0");
}

TEST(LocalPort, SaysWhatToDoWithoutOne) {
  EXPECT_PRED2(Says, Chosen({}), "modprobe ib_umad");
  EXPECT_PRED2(Says, Chosen({}), "--sim");
  LocalPort port = ActivePort("a", 1, 1);
  port.physical_state = 2;
  EXPECT_PRED2(Says, Chosen({port}), "a port 1: no link");
}

}  // namespace
}  // namespace ibaudit::mad

// Shows what Slurm's own code makes of a hostlist or a topology.conf. It loads Slurm's library and
// its tree plugin as slurmctld does, but is no daemon and talks to none.
//
//   slurm_reader LIBRARIES hosts LIST             each name, in order
//   slurm_reader LIBRARIES tree SLURM_CONF LIST   each host's path from the root, as
//   "top.leaf.host"
//
// Slurm reports what it dislikes on standard error.

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace {

// Slurm has an error() of its own, which must come before the C library's.
void Load(const std::string& path) {
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL | RTLD_DEEPBIND) != nullptr) return;
  std::cerr << dlerror() << "\n";
  std::exit(2);
}

// Debian packages no headers for these functions.
template <typename Result, typename... Arguments>
Result Call(const char* name, Arguments... arguments) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) {
    std::cerr << "Slurm has no " << name << "\n";
    std::exit(2);
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool tree = words.size() == 4 && words[1] == "tree";
  if (!tree && (words.size() != 3 || words[1] != "hosts")) return 2;
  Load(words[0] + "/libslurmfull.so");
  if (tree) {
    // The topology.conf lies beside it.
    setenv("SLURM_CONF", words[2].c_str(), 1);
    if (Call<int>("slurm_conf_init", words[2].c_str()) != 0) return 1;
    Call<void>("init_node_conf");
    Call<void>("build_all_nodeline_info", /*set_bitmap=*/true, /*tres_count=*/0);
    Call<void>("rehash_node");
    if (Call<int>("slurm_topo_build_config") != 0) return 1;
  }
  void* list = Call<void*>("slurm_hostlist_create", words.back().c_str());
  if (list == nullptr) return 1;
  while (char* name = Call<char*>("slurm_hostlist_shift", list)) {
    char* path = name;
    char* pattern = nullptr;
    if (tree && Call<int>("slurm_topo_get_node_addr", name, &path, &pattern) != 0) return 1;
    std::cout << path << "\n";
  }
  return 0;
}

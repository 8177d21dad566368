#include "tests/support/browser.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace ibaudit {

nlohmann::json SeenInChromium(const TempDir& dir, const std::string& steps, int width) {
  const std::string watch = R"(<script>const problems = [];
    addEventListener("error", (e) => problems.push(e.message ?? "a load failed"), true);
    addEventListener("securitypolicyviolation", (e) => problems.push(e.blockedURI));
    alert = () => problems.push("alert");</script></head>)";
  const std::string drive = R"(<script>addEventListener("load", () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((element) => element.textContent);
    const find = (query) => {
      byId("search").value = query;
      byId("search").dispatchEvent(new Event("input", {bubbles: true}));
      return [all("article").length, byId("search-note").textContent];
    };
    const seen = {problems, requests: performance.getEntriesByType("resource").length};)" +
                            steps + R"(
    document.documentElement.textContent = "SEEN" + JSON.stringify(seen).replace(/[<>&]/g,
        (c) => "\\u00" + c.charCodeAt(0).toString(16)) + "SEEN";});</script></body>)";
  const std::string page = absl::StrReplaceAll(ReadFile(dir.Path("page.html")),
                                               {{"</head>", watch}, {"</body>", drive}});
  std::vector<std::string> command = {"chromium",
                                      "--headless",
                                      "--disable-gpu",
                                      "--disable-quic",
                                      "--no-first-run",
                                      "--disable-background-networking",
                                      "--disable-component-update",
                                      "--disable-sync",
                                      "--host-resolver-rules=MAP * ~NOTFOUND",
                                      "--user-data-dir=" + dir.Path("profile"),
                                      absl::StrCat("--window-size=", width, ",700"),
                                      "--dump-dom",
                                      "file://" + dir.Write("driven.html", page)};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const std::string dom = RunProgram(command).out;
  const size_t start = dom.find("SEEN") + 4;
  nlohmann::json seen = nlohmann::json::parse(dom.substr(start, dom.rfind("SEEN") - start));
  EXPECT_EQ(seen["problems"], nlohmann::json::array());
  EXPECT_EQ(seen["requests"], 0);
  return seen;
}

}  // namespace ibaudit

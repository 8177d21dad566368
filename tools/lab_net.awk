# Prints the net file for `lab.sh net SHAPE`. Names and ports are those of the built-in simulator.
# ibsim numbers GUIDs in the order of the file, and clients attach to its first node, a host.

function add_switch(name, ports) { order[++nodes] = name; kind[name] = "Switch"; size[name] = ports }

function add_host(name, on, port) {
  hosts[++host_count] = name; kind[name] = "Hca"; size[name] = 1
  cable(name, 1, on, port)
}

function cable(a, a_port, b, b_port) {
  peer[a, a_port] = "\"" b "\"[" b_port "]"
  peer[b, b_port] = "\"" a "\"[" a_port "]"
}

function print_node(name,    port) {
  printf "%s %d \"%s\"", kind[name], size[name], name
  print (name in description) ? " # \"" description[name] "\"" : ""
  for (port = 1; port <= size[name]; port++) {
    if ((name, port) in peer) printf "[%d] %s\n", port, peer[name, port]
  }
  print ""
}

# Gives each switch one more port, with a SHARP aggregation node on it.
function add_aggregation_nodes(    n, name) {
  for (n = 1; n <= nodes; n++) {
    name = order[n] "-sharp"
    kind[name] = "Hca"; size[name] = 1
    description[name] = "Mellanox Technologies Aggregation Node"
    cable(name, 1, order[n], ++size[order[n]])
  }
}

function fat_tree(k,    half, pod, i, j) {
  half = k / 2
  for (i = 0; i < k * half; i++) add_switch("leaf" int(i / half) "-" i % half, k)
  for (i = 0; i < k * half; i++) add_switch("agg" int(i / half) "-" i % half, k)
  for (i = 0; i < half * half; i++) add_switch("core" int(i / half) "-" i % half, k)
  for (pod = 0; pod < k; pod++) for (i = 0; i < half; i++) for (j = 0; j < half; j++) {
    add_host("h" pod "-" i "-" j, "leaf" pod "-" i, j + 1)
    cable("leaf" pod "-" i, half + j + 1, "agg" pod "-" j, i + 1)
    cable("agg" pod "-" i, half + j + 1, "core" i "-" j, pod + 1)
  }
}

# Ports 2 and 3 lead up and down in x, 4 and 5 in y.
function torus(width, height,    x, y) {
  for (x = 0; x < width; x++) for (y = 0; y < height; y++) {
    add_switch("sw" x "-" y, 5)
    add_host("h" x "-" y, "sw" x "-" y, 1)
    cable("sw" x "-" y, 2, "sw" (x + 1) % width "-" y, 3)
    cable("sw" x "-" y, 4, "sw" x "-" (y + 1) % height, 5)
  }
}

function line(count, closed,    i) {
  for (i = 0; i < count; i++) {
    add_switch("sw" i, 3)
    add_host("h" i, "sw" i, 1)
    if (closed || i + 1 < count) cable("sw" i, 2, "sw" (i + 1) % count, 3)
  }
}

BEGIN {
  first_switch_guid = 2097152  # 0x200000
  sharp = sub(/,sharp$/, "", shape)
  split(shape, part, /[:x]/)
  if (shape ~ /^fat-tree:[1-9][0-9]?$/ && part[2] % 2 == 0) fat_tree(part[2] + 0)
  else if (shape ~ /^torus:[1-9][0-9]*x[1-9][0-9]*$/) torus(part[2] + 0, part[3] + 0)
  else if (shape ~ /^(ring|chain):[1-9][0-9]*$/) line(part[2] + 0, part[1] == "ring")
  else {
    print "lab.sh: the shapes are fat-tree:K with K even, torus:XxY, ring:N and chain:N," \
      " and ,sharp may follow" >"/dev/stderr"
    exit 2
  }
  if (sharp) add_aggregation_nodes()
  for (n = 1; n <= host_count; n++) print_node(hosts[n])
  for (n = 1; n <= nodes; n++) print_node(order[n])
  for (n = 1; sharp && n <= nodes; n++) {
    printf "devid=0xcf09\nsysimgguid=0x%x\n", first_switch_guid + n - 1
    print_node(order[n] "-sharp")
  }
}

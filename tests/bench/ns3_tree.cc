// The reference tree of tests/network/scenarios.h in ns-3: UDP over point-to-point links with
// static routes and tail-drop queues, at 90% load for one second. Prints the delivered messages,
// the CPU seconds of the event loop, and the mean delay in seconds.
#include <ns3/core-module.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/ipv4.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/udp-socket-factory.h>

#include <cstdio>
#include <cstring>
#include <ctime>
#include <vector>

namespace {

constexpr uint32_t GATEWAY_COUNT = 20;
constexpr uint32_t DEVICES_PER_GATEWAY = 100;
constexpr double MESSAGE_RATE = 91.048;
constexpr double SENDING_SECONDS = 1;
constexpr uint32_t PAYLOAD_BYTES = 100; // 130 with the UDP, IPv4 and PPP headers
constexpr uint16_t PORT = 9;

struct traffic {
    std::vector<ns3::Ptr<ns3::Socket>> sockets;
    std::vector<ns3::Ipv4Address> addresses;
    ns3::Ptr<ns3::UniformRandomVariable> uniform = ns3::CreateObject<ns3::UniformRandomVariable>();
    ns3::Ptr<ns3::ExponentialRandomVariable> exponential =
        ns3::CreateObject<ns3::ExponentialRandomVariable>();
    double delivered_count = 0;
    double total_delay = 0;

    void schedule_message(uint32_t device) {
        const double delay = exponential->GetValue(1 / MESSAGE_RATE, 0);
        if (ns3::Simulator::Now().GetSeconds() + delay < SENDING_SECONDS) {
            ns3::Simulator::Schedule(ns3::Seconds(delay), &traffic::send_message, this, device);
        }
    }

    void send_message(uint32_t device) {
        uint32_t peer = uniform->GetInteger(0, GATEWAY_COUNT * DEVICES_PER_GATEWAY - 2);
        peer += peer >= device;
        const double now = ns3::Simulator::Now().GetSeconds();
        uint8_t payload[PAYLOAD_BYTES] = {};
        std::memcpy(payload, &now, sizeof now);
        sockets[device]->SendTo(payload, sizeof payload, 0,
                                ns3::InetSocketAddress(addresses[peer], PORT));
        schedule_message(device);
    }

    void receive_message(ns3::Ptr<ns3::Socket> socket) {
        double send_time = 0;
        socket->Recv()->CopyData(reinterpret_cast<uint8_t *>(&send_time), sizeof send_time);
        delivered_count++;
        total_delay += ns3::Simulator::Now().GetSeconds() - send_time;
    }
};

ns3::Ptr<ns3::Ipv4StaticRouting> get_routing(ns3::Ptr<ns3::Node> node) {
    return ns3::Ipv4StaticRoutingHelper().GetStaticRouting(node->GetObject<ns3::Ipv4>());
}

// Returns the index of the new interface. It has no queue discipline above the device's queue.
uint32_t add_interface(ns3::Ptr<ns3::NetDevice> device, uint32_t address, const char *mask) {
    const auto ipv4 = device->GetNode()->GetObject<ns3::Ipv4>();
    const uint32_t index = ipv4->AddInterface(device);
    ipv4->AddAddress(index, {ns3::Ipv4Address(address), ns3::Ipv4Mask(mask)});
    ipv4->SetUp(index);
    return index;
}

ns3::Ptr<ns3::Node> create_node() {
    const auto node = ns3::CreateObject<ns3::Node>();
    ns3::InternetStackHelper stack;
    stack.SetIpv6StackInstall(false);
    stack.SetRoutingHelper(ns3::Ipv4StaticRoutingHelper());
    stack.Install(node);
    return node;
}

// The parent gets the address `network + 1` and routes `mask` to the child, which gets the next.
ns3::Ptr<ns3::Node> create_child(ns3::Ptr<ns3::Node> parent, const char *latency, uint32_t network,
                                 const char *mask) {
    const auto child = create_node();
    ns3::PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", ns3::StringValue("10Mbps"));
    link.SetChannelAttribute("Delay", ns3::StringValue(latency));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", ns3::StringValue("64000B"));
    const ns3::NetDeviceContainer devices = link.Install(parent, child);
    add_interface(devices.Get(0), network + 1, mask);
    get_routing(child)->SetDefaultRoute(ns3::Ipv4Address(network + 1),
                                        add_interface(devices.Get(1), network + 2, "/30"));
    return child;
}

} // namespace

int main() {
    traffic state;
    const auto cloud = create_node();
    for (uint32_t i = 0; i < GATEWAY_COUNT; i++) {
        const uint32_t gateway_network = (10U << 24) + (i << 16);
        const auto gateway = create_child(cloud, "20ms", gateway_network, "/16");
        for (uint32_t j = 0; j < DEVICES_PER_GATEWAY; j++) {
            const uint32_t network = gateway_network + 4 * (j + 1);
            const auto socket = ns3::Socket::CreateSocket(
                create_child(gateway, "5ms", network, "/30"), ns3::UdpSocketFactory::GetTypeId());
            socket->Bind(ns3::InetSocketAddress(ns3::Ipv4Address::GetAny(), PORT));
            socket->SetRecvCallback(ns3::MakeCallback(&traffic::receive_message, &state));
            state.sockets.push_back(socket);
            state.addresses.emplace_back(network + 2);
            state.schedule_message(i * DEVICES_PER_GATEWAY + j);
        }
    }
    const std::clock_t start = std::clock();
    ns3::Simulator::Run();
    std::printf("%.0f %.6f %.9f\n", state.delivered_count,
                static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
                state.total_delay / state.delivered_count);
    ns3::Simulator::Destroy();
}

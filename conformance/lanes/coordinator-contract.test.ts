import {
  describeNetworkContract,
  OPERATOR_TOKEN,
} from "../../testing/coordinator/network-contract.ts";
import { servers } from "./coordinator/servers.ts";

for (const [name, start] of Object.entries(servers)) {
  describeNetworkContract(name, (quotas) => start({ operatorToken: OPERATOR_TOKEN, quotas }));
}

import { review } from "../../review/review.js";
import { hostReviewer } from "./analysis-host.js";

hostReviewer(review);
